/* The walker level: the current thread, a signal's context, and a copy of a stack. */
#define _GNU_SOURCE
#include <sigwalk/walk.h>

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FRAMES = 64 };

static struct sigwalk_frame frames[MAX_FRAMES];
static struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, MAX_FRAMES);

/* What a profiler might save in its handler, to walk later. */
static struct {
    struct sigwalk_registers registers;
    uintptr_t start, end;
    char bytes[1 << 16];
} snapshot = {.registers.size = sizeof snapshot.registers};

static void print_stack(const char *title)
{
    printf("%s: %zu frames, %s\n", title, stack.count, sigwalk_stop_name(stack.stop));
    for (size_t i = 0; i < stack.count; i++) {
        const struct sigwalk_module *module = sigwalk_module_get(frames[i].module);
        if (frames[i].kind == SIGWALK_FRAME_NATIVE && module)
            printf("  %s+0x%" PRIx64 "\n", module->path, frames[i].pc - module->bias);
    }
}

static void on_signal(int signo, siginfo_t *info, void *ucontext)
{
    (void)signo, (void)info;
    sigwalk_walk_context(ucontext, &stack);
    sigwalk_registers_from_context(ucontext, &snapshot.registers);
    snapshot.start = (uintptr_t)ucontext; /* the signal frame lies below the interrupted ones */
    if (snapshot.end - snapshot.start > sizeof snapshot.bytes)
        snapshot.end = snapshot.start + sizeof snapshot.bytes;
    memcpy(snapshot.bytes, ucontext, snapshot.end - snapshot.start);
}

static bool read_snapshot(void *data, uint64_t address, void *buffer, size_t size)
{
    (void)data;
    if (address < snapshot.start || address > snapshot.end || size > snapshot.end - address)
        return false;
    memcpy(buffer, snapshot.bytes + (address - snapshot.start), size);
    return true;
}

static void find_stack_end(void)
{
    pthread_attr_t attributes;
    void *start;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    snapshot.end = (uintptr_t)start + size;
}

int main(void)
{
    sigwalk_walk_self(&stack);
    print_stack("here");

    find_stack_end();
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO},
              NULL);
    if (raise(SIGUSR1) != 0)
        return 1;
    print_stack("interrupted");

    struct sigwalk_reader reader = {sizeof reader, read_snapshot, NULL};
    sigwalk_walk_registers(&snapshot.registers, &reader, &stack);
    print_stack("copied");
    return 0;
}
