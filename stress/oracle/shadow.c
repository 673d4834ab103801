/* The true stack, from the instructions that have run. */
#include "cpu.h"
#include "cpu_step.h"
#include "oracle.h"
#include "verdict.h"

#include <execinfo.h>
#include <stdlib.h>

struct caller {
    uint64_t slot, pc;
};

static struct caller callers[MAX_DEPTH];
static size_t depth;
static struct cpu_stepper stepper;
static bool is_stepping, is_leaving_handler;
static void (*handlers[NSIG])(int);

static void push(uint64_t slot, uint64_t pc)
{
    if (depth == MAX_DEPTH - 2)
        abort();
    callers[depth++] = (struct caller){slot, pc};
}

static void true_stack(uint64_t pc, struct pcs *stack)
{
    stack->pc[0] = pc;
    for (stack->count = 1; stack->count <= depth; stack->count++)
        stack->pc[stack->count] = callers[depth - stack->count].pc;
}

static bool before(struct cpu_stepper *unused, void *ucontext, long system_call)
{
    struct pcs truth;
    (void)unused;
    is_leaving_handler = system_call == SYS_rt_sigreturn;
    true_stack(cpu_context_pc(ucontext), &truth);
    if (is_stepping)
        verdict_check(ucontext, &truth);
    return is_stepping;
}

static void after(struct cpu_stepper *unused, const struct cpu_step *step)
{
    (void)unused;
    if (step->kind == CPU_STEP_CALL)
        push(step->sp, step->end);
    if (step->kind != CPU_STEP_RETURN && step->kind != CPU_STEP_INDIRECT_JUMP &&
        !(step->kind == CPU_STEP_SYSTEM_CALL && is_leaving_handler))
        return;
    size_t old_depth = depth;
    while (step->sp > callers[depth - 1].slot)
        depth--;
    if (depth < old_depth && step->next_pc != callers[depth].pc) {
        struct pcs resumed;
        true_stack(step->next_pc, &resumed);
        verdict_settle(&resumed);
    }
}

static void on_trap(int signo, siginfo_t *info, void *ucontext)
{
    struct cpu_registers registers;
    (void)signo;
    if (cpu_is_step_trap(info, ucontext)) {
        cpu_stepper_continue(&stepper, ucontext);
        return;
    }
    cpu_registers_from_context(ucontext, &registers);
    push(registers.value[CPU_SP], *(const uint64_t *)registers.value[CPU_SP]); /* of cpu_trap */
    stepper = (struct cpu_stepper){.before = before, .after = after};
    cpu_stepper_start(&stepper, ucontext);
}

static void deliver(int signo, siginfo_t *info, void *ucontext)
{
    (void)info;
    push((uint64_t)ucontext, cpu_context_pc(ucontext));
    push((uint64_t)ucontext - 8, (uint64_t)__builtin_return_address(0));
    cpu_trap();
    handlers[signo](signo);
}

void oracle_on_signal(int signo, void (*handler)(int))
{
    handlers[signo] = handler;
    sigaction(signo, &(struct sigaction){.sa_sigaction = deliver, .sa_flags = SA_SIGINFO}, NULL);
}

uint64_t oracle_step_through(void (*body)(void))
{
    static char trap_stack[1 << 18];
    void *outer[MAX_DEPTH];
    verdict_set_up();
    sigaltstack(&(stack_t){.ss_sp = trap_stack, .ss_size = sizeof trap_stack}, NULL);
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    depth = 0;
    for (int i = backtrace(outer, MAX_DEPTH) - 1; i > 0; i--)
        push(UINT64_MAX, (uint64_t)outer[i]);
    is_stepping = true;
    cpu_trap();
    body();
    *(volatile bool *)&is_stepping = false;
    verdict_settle(NULL);
    return verdict_count();
}
