/* usage: swapping A.so B.so
 * A walk meets A for the first time. At each of its reads in turn, A gives way to B at the same
 * address, and may come back some reads later. Whatever the walk kept must be true of both. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sigwalk/walk.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROOM = 32, MAPPED_SIZE = 3 * 4096, NEVER = 1 << 20 };
enum outcome { RIGHT, MISTAKEN, WALK_WAS_OVER, MOVED, NO_SECCOMP, OUTCOMES };

struct plan {
    int away, back; /* counts of reads */
    bool is_half;   /* a file is mapped but not yet listed, as in the middle of dlopen */
};

static char **paths;
static void *library, *base, *half_loaded;
static int loaded, listener, finished[2];
static pthread_barrier_t filtered;
static uint64_t return_address;

static void load(int which, bool is_half)
{
    if (library)
        dlclose(library);
    if (half_loaded)
        munmap(half_loaded, MAPPED_SIZE);
    library = half_loaded = NULL;
    loaded = which;
    if (is_half) {
        int fd = open(paths[which], O_RDONLY);
        half_loaded = mmap(base, MAPPED_SIZE, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0);
        close(fd);
        return;
    }
    Dl_info info;
    library = dlopen(paths[which], RTLD_NOW);
    dladdr(dlsym(library, "pass"), &info);
    if (base && base != info.dli_fbase)
        _exit(MOVED);
    base = info.dli_fbase;
}

static void call_through(void (*next)(void))
{
    ((void (*)(void (*)(void)))dlsym(library, "pass"))(next);
}

static void note_return_address(void)
{
    return_address = (uint64_t)__builtin_return_address(0);
}

static void check(void)
{
    struct sigwalk_frame frames[ROOM];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, ROOM);
    sigwalk_walk_self(&stack);
    const struct sigwalk_module *module = sigwalk_module_get(frames[1].module);
    bool is_right = stack.stop == SIGWALK_STOP_ROOT && module &&
                    strcmp(module->path, paths[loaded]) == 0 && frames[2].module;
    for (size_t i = 1; i < stack.count; i++)
        is_right &= !frames[i].flags;
    if (!is_right)
        _exit(MISTAKEN);
}

static void *walk_with_reads_reported(void *unused)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FUTEX_CMP_REQUEUE_PRIVATE, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {sizeof steps / sizeof steps[0], steps};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &filter);
    if (listener < 0)
        _exit(NO_SECCOMP);
    pthread_barrier_wait(&filtered);

    struct sigwalk_frame frames[ROOM];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, 2);
    uint64_t words[256];
    struct sigwalk_registers registers = {.size = sizeof registers, .known = UINT32_MAX};
    for (size_t i = 0; i < SIGWALK_REGISTER_COUNT; i++)
        registers.value[i] = (uint64_t)words;
    for (size_t i = 0; i < 256; i++)
        words[i] = return_address;
    registers.pc = (uint64_t)note_return_address;
    sigwalk_walk_registers(&registers, NULL, &stack);
    close(finished[1]);
    return unused;
}

static enum outcome follow(struct plan plan)
{
    pthread_t thread;
    int reads = 0;
    if (pipe(finished))
        abort();
    pthread_barrier_init(&filtered, NULL, 2);
    pthread_create(&thread, NULL, walk_with_reads_reported, NULL);
    pthread_barrier_wait(&filtered);
    struct pollfd waits[] = {{listener, POLLIN, 0}, {finished[0], POLLIN, 0}};
    for (; poll(waits, 2, -1) > 0 && !waits[1].revents; reads++) {
        struct seccomp_notif call = {0};
        ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call);
        if (reads == plan.away || reads == plan.back)
            load(reads == plan.away, plan.is_half);
        struct seccomp_notif_resp answer = {call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer))
            return NO_SECCOMP;
    }
    for (int which = 1; which >= 0; which--) {
        load(which, false);
        call_through(check);
    }
    return reads > plan.away ? RIGHT : WALK_WAS_OVER;
}

/* Each plan needs a walker that has met neither file. */
static enum outcome follow_in_child(struct plan plan)
{
    int status;
    if (!fork())
        _exit(follow(plan));
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : MISTAKEN;
}

int main(int count, char **arguments)
{
    static const int absences[] = {NEVER, 1, 2, 3, 4, 6, 9, 14};
    int tally[OUTCOMES] = {0}, away = 0;
    void *own_frames[ROOM];
    if (count != 3)
        return 2;
    paths = arguments + 1;
    sigwalk_backtrace(own_frames, ROOM);
    load(0, false);
    call_through(note_return_address);
    for (; !tally[WALK_WAS_OVER] && !tally[MOVED] && !tally[NO_SECCOMP]; away++)
        for (size_t i = 0; i < 2 * sizeof absences / sizeof absences[0]; i++)
            tally[follow_in_child((struct plan){away, away + absences[i / 2], i % 2})]++;
    if (tally[NO_SECCOMP])
        puts("no seccomp");
    else
        printf("%d mistakes, %s, %s\n", tally[MISTAKEN], tally[MOVED] ? "moved" : "same address",
               away > 10 ? "many reads" : "few reads");
    return 0;
}
