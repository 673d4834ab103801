/* A host with a tiny runtime of its own. The argument names the flaw that its plug-in has. */
#include <sigwalk/sigwalk.h>

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

struct activation {
    const struct activation *caller;
    uint64_t kind;
};

static const struct activation outer = {NULL, SIGWALK_FRAME_INTERPRETED};
static const struct activation inner = {&outer, SIGWALK_FRAME_INTERPRETED};
static const struct activation *const top = &inner;
static const char *flaw;
static char *generated;
static volatile sig_atomic_t children_ended;

static bool has_flaw(const char *name)
{
    return strcmp(flaw, name) == 0;
}

static bool claims(void *data, struct sigwalk_walk *walk, uint64_t pc)
{
    (void)data, (void)walk;
    return pc - (uint64_t)generated < 4096;
}

static int step(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    (void)data;
    struct activation at;
    if (!sigwalk_read(walk, (uint64_t)&top, &at.caller, sizeof at.caller))
        return SIGWALK_STOP_UNREADABLE;
    while (at.caller) {
        if (has_flaw("load"))
            at = *at.caller;
        else if (!sigwalk_read(walk, (uint64_t)at.caller, &at, sizeof at))
            return SIGWALK_STOP_UNREADABLE;
        struct sigwalk_frame frame = {.pc = cursor->pc, .kind = SIGWALK_FRAME_INTERPRETED};
        if (has_flaw("kind") && at.kind > SIGWALK_FRAME_INLINED)
            frame.kind = (uint8_t)(at.kind | 8);
        if (has_flaw("name"))
            frame.name = (uint32_t)at.kind - SIGWALK_FRAME_INTERPRETED;
        if (!sigwalk_emit(walk, &frame, sizeof frame) && !has_flaw("loop"))
            return SIGWALK_STOP_DEPTH_LIMIT;
    }
    return SIGWALK_STOP_ROOT;
}

/* Copied out of this program, it stands for generated code. */
__attribute__((section("toy_code"), used)) static void spin(volatile long *count)
{
    while (*count > 0)
        *count -= 1;
}
extern const char __start_toy_code[], __stop_toy_code[];

static void count_child(int number)
{
    (void)number;
    children_ended++;
}

int main(int argc, char **argv)
{
    flaw = argc > 1 ? argv[1] : "";
    signal(SIGCHLD, count_child);
    generated = mmap((void *)0x200000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(generated, __start_toy_code, (uintptr_t)__stop_toy_code - (uintptr_t)__start_toy_code);
    __builtin___clear_cache(generated, generated + 4096);
    struct sigwalk_runtime runtime = {
        .size = sizeof runtime, .name = "toy", .claims = claims, .step = step};
    if (sigwalk_runtime_register(&runtime) != 0)
        return 1;
    while (clock() < CLOCKS_PER_SEC / 5)
        ((void (*)(volatile long *))generated)(&(long){1000000});
    bool undisturbed =
        !children_ended && waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD;
    puts(undisturbed ? "undisturbed" : "saw a child");
    return 0;
}
