/* Another process: stop one of its threads, walk it, and let it go. Run it as `tracer PID`. */
#define _GNU_SOURCE
#include <sigwalk/process.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { MAX_FRAMES = 256 };

/* Returns 0 or a negative errno. A stop makes a few calls, such as epoll_wait, fail with EINTR. */
static int walk_thread(struct sigwalk_process *process, pid_t tid, struct sigwalk_stack *stack)
{
    struct sigwalk_registers registers = {.size = sizeof registers};
    int status;
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0 ||
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0 || waitpid(tid, &status, __WALL) != tid)
        return -errno;
    int error = sigwalk_registers_from_tracee(tid, &registers);
    if (!error)
        error = sigwalk_process_walk(process, &registers, stack);
    /* It may have stopped for a signal instead, which it must still get. */
    long pending = status >> 16 ? 0 : WSTOPSIG(status);
    ptrace(PTRACE_DETACH, tid, NULL, (void *)pending);
    return error;
}

static void print_frame(const struct sigwalk_frame *frame)
{
    const struct sigwalk_module *module = sigwalk_module_get(frame->module);
    const struct sigwalk_name *name = sigwalk_name_get(frame->name);
    if (frame->kind == SIGWALK_FRAME_NATIVE && module)
        printf("  %s+0x%" PRIx64 "\n", module->path, frame->pc - module->bias);
    else
        printf("  %s\n", name ? name->method : "?");
}

int main(int argc, char **argv)
{
    static struct sigwalk_frame frames[MAX_FRAMES];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, MAX_FRAMES);
    struct sigwalk_process *process;
    pid_t pid = argc == 2 ? (pid_t)strtol(argv[1], NULL, 10) : 0;
    int error = sigwalk_process_open(pid, &process);
    if (!error)
        error = walk_thread(process, pid, &stack);
    sigwalk_process_close(process);
    if (error) {
        fprintf(stderr, "tracer: %s\n", strerror(-error));
        return 1;
    }
    printf("%zu frames, %s\n", stack.count, sigwalk_stop_name(stack.stop));
    for (size_t i = 0; i < stack.count; i++)
        print_frame(&frames[i]);
    return 0;
}
