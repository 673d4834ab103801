/* The SIGTRAP handler: it starts a stepper when a thread enters the root, and feeds the tally. */
#include "trace/native/native_trace.h"

#include "cpu_action.h"
#include "cpu_signal_stack.h"
#include "options/file_name.h"
#include "os/guarded_stack.h"
#include "os/handler/host_action.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "os/system.h"
#include "trace/native/call_stack.h"
#include "trace/native/root.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    DEFAULT_BUDGET = 2000000,
    MAX_TRACED_THREADS = 256,
    WRITE_PERIOD = 16384, /* instructions: a crash loses no more than this */
    STACK_SIZE = 128 << 10,
    SMALLEST_SIGNAL_FRAME = 1024
};

struct traced_thread {
    struct cpu_stepper stepper;
    int32_t tid; /* 0 when the slot is free */
    uint64_t sp;
    struct call_stack stack;
};

/* The lock guards all of this. */
static struct {
    char capture[PATH_MAX];
    uint64_t call_limit, budget, calls, instructions;
    bool wants_branches, is_over;
    int32_t pid;
    struct tally *tally;
    struct traced_thread *threads;
    size_t threads_used, threads_active;
    char *stack;
} trace;

static _Atomic int32_t lock_owner;

static int32_t own_id(long call)
{
    return (int32_t)kernel_call(call, 0, 0, 0, 0);
}

static struct tally *own_tally(void)
{
    return trace.tally ? trace.tally : (trace.tally = tally_create(trace.capture));
}

static void stop_for(const char *reason, uint64_t number, const char *unit)
{
    if (!trace.is_over)
        tally_note(trace.tally, "the trace stopped %s %" PRIu64 " %s", reason, number, unit);
    trace.is_over = true;
    root_forget();
}

static void release(struct traced_thread *thread)
{
    if (thread->stack.was_too_deep)
        tally_note(trace.tally, "calls more than %d deep are shown at that depth", MAX_TRACE_DEPTH);
    thread->tid = 0;
    trace.threads_active--;
    tally_write(trace.tally, !trace.threads_active);
}

static void after_instruction(struct cpu_stepper *stepper, const struct cpu_step *step)
{
    struct traced_thread *thread = (struct traced_thread *)stepper;
    if (!thread->stack.depth || trace.instructions == trace.budget)
        return;
    thread->sp = step->sp;
    call_stack_follow(&thread->stack, trace.tally, step);
    if (trace.wants_branches && step->next_pc != step->end)
        tally_branch(trace.tally, thread->tid, step->pc, step->next_pc);
    if (++trace.instructions % WRITE_PERIOD == 0)
        tally_write(trace.tally, false);
}

static void follow_loader(void)
{
    int error = root_refresh();
    if (error && own_tally()) {
        tally_note(trace.tally, "cannot set a breakpoint on the root: %s", strerror(-error));
        tally_write(trace.tally, true);
    }
}

static bool before_instruction(struct cpu_stepper *stepper, void *ucontext, long system_call)
{
    struct traced_thread *thread = (struct traced_thread *)stepper;
    const struct cpu_breakpoint *breakpoint = root_breakpoint_at(cpu_context_pc(ucontext));
    if (breakpoint && !is_root_breakpoint(breakpoint))
        follow_loader();
    if (!thread->stack.depth || system_call == SYS_exit)
        return false;
    if (trace.instructions == trace.budget || tally_is_full(trace.tally)) {
        trace.is_over = false; /* so that this is said too, after the last call has begun */
        stop_for(trace.instructions == trace.budget ? "inside a call, at its --budget of"
                                                    : "inside a call, with its table full after",
                 trace.instructions, "instructions");
        return false;
    }
    if (system_call >= 0) /* it may never return */
        tally_write(trace.tally, system_call == SYS_exit_group || system_call == SYS_execve);
    return true;
}

static struct traced_thread *find_thread(int32_t tid)
{
    for (size_t i = 0; i < trace.threads_used; i++)
        if (trace.threads[i].tid == tid)
            return &trace.threads[i];
    return !tid && trace.threads_used < MAX_TRACED_THREADS ? &trace.threads[trace.threads_used++]
                                                           : NULL;
}

/* Returns false if this call is not to be traced. */
static bool enter_root(struct traced_thread *thread, int32_t tid, void *ucontext)
{
    struct cpu_registers registers;
    cpu_registers_from_context(ucontext, &registers);
    uint64_t sp = registers.value[CPU_SP];
    /* The kernel turns stepping off for a signal handler: this is one, or came from one. */
    if (thread && sp < thread->sp - SMALLEST_SIGNAL_FRAME)
        return false;
    if (thread) {
        tally_note(trace.tally, "a signal handler jumped out of a call, which is counted in part");
        release(thread);
    }
    /* The child of a vfork shares these tables, and is soon gone. */
    if (trace.is_over || trace.pid != own_id(SYS_getpid) || !own_tally())
        return false;
    if (!(thread = find_thread(0))) {
        tally_note(trace.tally, "calls on more than %d threads at once were not traced",
                   MAX_TRACED_THREADS);
        return false;
    }
    thread->stepper = (struct cpu_stepper){.before = before_instruction,
                                           .after = after_instruction,
                                           .breakpoint_at = root_breakpoint_at};
    thread->tid = tid;
    thread->sp = sp;
    trace.threads_active++;
    call_stack_enter(&thread->stack, trace.tally, tid, registers.pc, sp);
    if (++trace.calls == trace.call_limit)
        stop_for("at its limit of", trace.calls, "--calls");
    if (!cpu_stepper_start(&thread->stepper, ucontext))
        release(thread);
    return true;
}

struct trap {
    int32_t tid;
    const struct cpu_breakpoint *breakpoint;
    void *ucontext;
};

static void handle_trap(void *argument)
{
    const struct trap *trap = argument;
    struct traced_thread *thread = find_thread(trap->tid);
    if (trap->breakpoint) {
        if (!is_root_breakpoint(trap->breakpoint))
            follow_loader();
        else if (enter_root(thread, trap->tid, trap->ucontext))
            return;
        cpu_breakpoint_pass(trap->breakpoint, trap->ucontext);
    } else if (!thread) {
        cpu_end_stepping(trap->ucontext);
    } else if (!cpu_stepper_continue(&thread->stepper, trap->ucontext)) {
        release(thread);
    }
}

/* Under the lock, on a stack that is large enough, with the host's state kept. */
static void handle_alone(struct trap *trap)
{
    for (int32_t none = 0; !atomic_compare_exchange_weak(&lock_owner, &none, trap->tid); none = 0)
        kernel_call(SYS_sched_yield, 0, 0, 0, 0);
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    cpu_call_on_stack(handle_trap, trap, trace.stack + STACK_SIZE);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    lock_owner = 0;
}

static void on_trap(int signo, siginfo_t *info, void *ucontext)
{
    struct trap trap = {own_id(SYS_gettid), root_breakpoint_hit(info, ucontext), ucontext};
    if (!trap.breakpoint && !cpu_is_step_trap(info, ucontext))
        forward_to_host(signo, info, ucontext);
    else if (lock_owner != trap.tid)
        handle_alone(&trap);
    else if (trap.breakpoint) /* the root is a libc function that this handler uses too */
        cpu_breakpoint_pass(trap.breakpoint, ucontext);
}

/* Each process has its own limits, and its own stream in the capture. */
static void start_afresh(void)
{
    trace.tally = NULL;
    trace.calls = trace.instructions = trace.threads_used = trace.threads_active = 0;
    trace.pid = own_id(SYS_getpid);
    lock_owner = 0;
}

/* As an own signal, the host can neither replace it nor block it. SA_NODEFER, for the breakpoints
 * that the handler itself runs into; and no SA_ONSTACK, as these nest on a private stack. */
static int take_trap_signal(void)
{
    struct kernel_action action = {0};
    int result = own_signal_take(SIGTRAP, on_trap);
    if (result < 0)
        return result;
    own_signal_keep_unblocked(SIGTRAP);
    cpu_change_action(SIGTRAP, NULL, &action);
    action.flags = (action.flags & ~(unsigned long)SA_ONSTACK) | SA_NODEFER;
    action.mask = ~signal_bit(SIGTRAP);
    cpu_change_action(SIGTRAP, &action, NULL);
    change_signal_mask(SIG_UNBLOCK, signal_bit(SIGTRAP));
    return 0;
}

int native_trace_start(const struct options *options)
{
    if (!cpu_can_step())
        return -ENOTSUP;
    struct name_values none = {0};
    if (!pattern_expand(options->file, &none, trace.capture))
        return -ENAMETOOLONG;
    trace.call_limit = options->calls;
    trace.budget = options->budget ? options->budget : DEFAULT_BUDGET;
    trace.wants_branches = options->branches;
    trace.threads = map_memory(MAX_TRACED_THREADS * sizeof *trace.threads);
    trace.stack = map_guarded_stack(STACK_SIZE);
    if (!trace.threads || !trace.stack)
        return -ENOMEM;
    int error = take_trap_signal();
    if (!error)
        error = root_watch(options->root);
    /* Only now, so that our own calls of the root above are not traced. */
    pthread_atfork(NULL, NULL, start_afresh);
    trace.pid = own_id(SYS_getpid);
    return error;
}
