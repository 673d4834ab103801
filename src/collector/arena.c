#include "collector/arena.h"

#include "os/fd_passing.h"
#include "os/handler/kernel.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_CHANNELS = 16 };

/* A file in memory is held to the limit on files too, although it is nearly all a hole. */
static uint32_t size_file(int fd)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    uint32_t count = (uint32_t)least_of(limit.rlim_max / CHANNEL_SIZE, MAX_CHANNELS + 1);
    errno = EFBIG;
    if (count-- <= LEAST_CHANNELS)
        return 0;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    bool is_sized = ftruncate(fd, (off_t)channel_offset(count)) == 0;
    setrlimit(RLIMIT_FSIZE, &limit);
    /* If one process could shrink it, the others would die of SIGBUS. */
    return is_sized && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0
               ? count
               : 0;
}

static void *view(const struct arena *arena, size_t size, uint64_t offset)
{
    void *part = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, arena->fd, (off_t)offset);
    return part == MAP_FAILED ? NULL : part;
}

bool arena_create(struct arena *arena, int tmp)
{
    struct stat file, name_space = {0};
    uint64_t random[2];
    *arena = (struct arena){.fd = memfd_create("sigwalk", MFD_CLOEXEC | MFD_ALLOW_SEALING),
                            .mailboxes = {-1, -1},
                            .tmp = tmp};
    if (arena->fd < 0 || !(arena->channel_count = size_file(arena->fd)) ||
        fstat(arena->fd, &file) != 0 || getrandom(random, sizeof random, 0) < 0 ||
        !(arena->header = view(arena, ARENA_HEADER_SIZE, 0))) {
        close(arena->fd);
        return false;
    }
    arena->address = (struct collector_address){
        (unsigned)getpid(), (unsigned)arena->fd, file.st_dev, file.st_ino, random[0], random[1]};
    stat("/proc/self/ns/pid", &name_space);
    arena->header->pid_namespace = name_space.st_ino;
    arena->header->channel_count = arena->channel_count;
    arena->header->version = ARENA_VERSION;
    return true;
}

void arena_open_mailboxes(struct arena *arena)
{
    struct sockaddr_un abstract = abstract_address(arena->address.mailbox);
    struct sockaddr_un theirs = file_address(arena->address.mailbox),
                       ours = {.sun_family = AF_UNIX};
    snprintf(ours.sun_path, sizeof ours.sun_path, "/proc/self/fd/%d/%.40s", arena->tmp,
             base_name(theirs.sun_path));
    arena->mailboxes[0] = mailbox_open(&abstract);
    /* Any user may ask, but only one who knows the secret gets an answer. */
    mode_t mask = umask(0);
    arena->mailboxes[1] = mailbox_open(&ours);
    umask(mask);
}

void arena_serve(const struct arena *arena, int mailbox)
{
    uint64_t secret = 0;
    int asker = receive_descriptor(mailbox, 0, &secret);
    if (asker < 0)
        return;
    if (secret == arena->address.secret)
        send_descriptor(asker, 0, arena->fd);
    close(asker);
}

void arena_destroy(struct arena *arena)
{
    struct sockaddr_un name = file_address(arena->address.mailbox);
    if (arena->mailboxes[1] >= 0)
        unlinkat(arena->tmp, base_name(name.sun_path), 0);
    for (size_t i = 0; i < ARENA_MAILBOXES; i++)
        close(arena->mailboxes[i]);
    munmap(arena->header, ARENA_HEADER_SIZE);
    close(arena->fd);
}

struct channel_header *arena_view_channel(const struct arena *arena, uint32_t index)
{
    return view(arena, CHANNEL_SIZE, channel_offset(index));
}

void arena_release_channel(const struct arena *arena, uint32_t index, struct channel_header *view)
{
    munmap(view, CHANNEL_SIZE);
    fallocate(arena->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)channel_offset(index),
              CHANNEL_SIZE);
    atomic_store(&arena->header->channels[index], CHANNEL_FREE);
    wake_shared_waiters(&arena->header->channels[index]);
}

/* The kernel's robust futex list, with one entry. It replaces libc's for this thread, which has no
 * robust mutex. A mutex itself will not do, as the processes may have another libc. */
static struct robust_list_head robust_list;
static struct robust_list robust_entry;

void arena_hold(const struct arena *arena)
{
    robust_entry.next = &robust_list.list;
    robust_list = (struct robust_list_head){
        .list = {&robust_entry},
        .futex_offset = (long)((uintptr_t)&arena->header->collector - (uintptr_t)&robust_entry)};
    atomic_store(&arena->header->collector, (unsigned)gettid());
    kernel_call(SYS_set_robust_list, (long)&robust_list, sizeof robust_list, 0, 0);
}

void arena_let_go(void)
{
    robust_list.list.next = &robust_list.list;
}
