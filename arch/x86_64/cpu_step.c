/* Stepping with the trap flag. */
#include "cpu_step.h"
#include "cpu_decode.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100, CLONE_SITES = 16, CLONE3_CALL = 435, LONG_REPEAT = 8 };

#define TRAP_BIT (1ULL << (SIGTRAP - 1))
#define HIDDEN __attribute__((visibility("hidden")))

extern const char cpu_detours[] HIDDEN, cpu_clone_detours[] HIDDEN, cpu_detours_end[] HIDDEN;
extern _Atomic uint64_t cpu_clone_returns[CLONE_SITES] HIDDEN;

static uint64_t *registers_of(void *ucontext)
{
    return (uint64_t *)((ucontext_t *)ucontext)->uc_mcontext.gregs;
}

static uint64_t *mask_of(void *ucontext)
{
    return (uint64_t *)&((ucontext_t *)ucontext)->uc_sigmask;
}

/* The kernel says whether it can be read: a jump to nowhere must fault in the host, not here. */
static bool read_checked(void *unused, uint64_t address, void *buffer, size_t size)
{
    (void)unused;
    return cpu_is_readable(address) &&
           (address / 4096 == (address + size - 1) / 4096 || cpu_is_readable(address + size - 1)) &&
           cpu_guarded_copy(buffer, address, size);
}

static bool decode(const struct cpu_breakpoint *breakpoint, uint64_t pc, struct x86_instruction *in)
{
    static const struct cpu_reader code = {read_checked, NULL};
    *in = (struct x86_instruction){0};
    return breakpoint ? x86_decode(breakpoint->original, X86_MAX_LENGTH, in)
                      : x86_decode_at(&code, pc, in);
}

static enum cpu_step_kind kind_of(const struct x86_instruction *in)
{
    if (x86_is_call(in))
        return CPU_STEP_CALL;
    if (in->opcode == 0xc3 || in->opcode == 0xc2)
        return CPU_STEP_RETURN;
    if (x86_is_jump(in) || x86_is_branch(in))
        return CPU_STEP_JUMP;
    if (x86_is_indirect_jump(in))
        return CPU_STEP_INDIRECT_JUMP;
    if (in->opcode == 0x0f05)
        return CPU_STEP_SYSTEM_CALL;
    return in->repeated && in->opcode >= 0xa4 && in->opcode <= 0xaf ? CPU_STEP_REPEAT
                                                                    : CPU_STEP_PLAIN;
}

static const struct cpu_breakpoint *prepare(struct cpu_stepper *stepper, uint64_t pc,
                                            struct x86_instruction *in)
{
    const struct cpu_breakpoint *breakpoint =
        stepper->breakpoint_at ? stepper->breakpoint_at(pc) : NULL;
    enum cpu_step_kind kind = decode(breakpoint, pc, in) ? kind_of(in) : CPU_STEP_PLAIN;
    stepper->running = (struct cpu_step){pc, pc + in->length, pc + in->length, 0, kind};
    stepper->detour_end = 0;
    return breakpoint;
}

static void report(struct cpu_stepper *stepper, const uint64_t *registers)
{
    stepper->running.next_pc = registers[REG_RIP];
    stepper->running.sp = registers[REG_RSP];
    stepper->after(stepper, &stepper->running);
}

/* A trap while SIGTRAP is blocked kills, so the call is made here, on the mask that the handler's
 * return will set. Returns false for one that the kernel will refuse. */
static bool change_mask(struct cpu_stepper *stepper, void *ucontext)
{
    uint64_t *registers = registers_of(ucontext), set = 0, how = (uint32_t)registers[REG_RDI];
    uint64_t old = *mask_of(ucontext) | (stepper->trap_blocked ? TRAP_BIT : 0), mask = old;
    if (registers[REG_R10] != sizeof set)
        return false;
    if (registers[REG_RSI]) {
        if (how > SIG_SETMASK || !read_checked(NULL, registers[REG_RSI], &set, sizeof set))
            return false;
        mask = how == SIG_BLOCK ? old | set : how == SIG_UNBLOCK ? old & ~set : set;
    }
    stepper->trap_blocked = mask & TRAP_BIT;
    *mask_of(ucontext) = mask & ~(TRAP_BIT | 1U << (SIGKILL - 1) | 1U << (SIGSTOP - 1));
    /* The kernel finds out whether the old mask can be written. */
    long result = cpu_syscall(SYS_rt_sigprocmask, 0, 0, (long)registers[REG_RDX], sizeof set, 0, 0);
    if (!result && registers[REG_RDX])
        cpu_guarded_copy((void *)registers[REG_RDX], (uint64_t)&old, sizeof old);
    registers[REG_RAX] = (uint64_t)result;
    registers[REG_RIP] = stepper->running.end;
    return true;
}

static void take_detour(struct cpu_stepper *stepper, uint64_t *registers, const char *start,
                        unsigned size)
{
    registers[REG_RIP] = (uint64_t)start;
    registers[REG_EFL] &= ~(uint64_t)TRAP_FLAG;
    stepper->detour_end = (uint64_t)start + size;
}

static void detour_clone(struct cpu_stepper *stepper, uint64_t *registers)
{
    for (size_t i = 0; i < CLONE_SITES; i++) {
        uint64_t site = 0;
        if (atomic_compare_exchange_strong(&cpu_clone_returns[i], &site, stepper->running.end) ||
            site == stepper->running.end) {
            take_detour(stepper, registers, cpu_clone_detours + 16 * i, 8);
            return;
        }
    }
}

static void detour_repeat(struct cpu_stepper *stepper, uint64_t *registers,
                          const struct x86_instruction *in)
{
    unsigned family = in->opcode & ~1U, width = in->opcode & 1 ? 1U + in->wide : 0;
    if ((family == 0xa4 || family == 0xaa) && in->length == 2U + in->wide &&
        registers[REG_RCX] >= LONG_REPEAT)
        take_detour(stepper, registers, cpu_detours + 4 * ((family == 0xaa ? 3 : 0) + width),
                    width == 2 ? 4 : 3);
}

/* Sends the next instruction on its way. Returns false if it has been carried out here instead. */
static bool dispatch(struct cpu_stepper *stepper, void *ucontext, const struct x86_instruction *in,
                     long call)
{
    uint64_t *registers = registers_of(ucontext);
    if (call == SYS_rt_sigprocmask)
        return !change_mask(stepper, ucontext);
    if (call == SYS_clone || call == CLONE3_CALL || call == SYS_fork || call == SYS_vfork)
        detour_clone(stepper, registers);
    else if (call == SYS_rt_sigreturn)
        read_checked(NULL, registers[REG_RSP] + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]),
                     &stepper->running.next_pc, sizeof(uint64_t));
    else if (stepper->running.kind == CPU_STEP_REPEAT)
        detour_repeat(stepper, registers, in);
    return true;
}

static bool dispatch_breakpoint(struct cpu_stepper *stepper, void *ucontext,
                                const struct cpu_breakpoint *breakpoint)
{
    cpu_breakpoint_pass(breakpoint, ucontext);
    stepper->detour_end = (uint64_t)breakpoint->copy + stepper->running.end - stepper->running.pc;
    return registers_of(ucontext)[REG_RIP] == (uint64_t)breakpoint->copy;
}

bool cpu_stepper_start(struct cpu_stepper *stepper, void *ucontext)
{
    uint64_t *registers = registers_of(ucontext);
    for (;; report(stepper, registers)) {
        struct x86_instruction in;
        const struct cpu_breakpoint *breakpoint = prepare(stepper, registers[REG_RIP], &in);
        long call = stepper->running.kind == CPU_STEP_SYSTEM_CALL ? (long)registers[REG_RAX] : -1;
        if (!stepper->before(stepper, ucontext, call))
            break;
        registers[REG_EFL] |= TRAP_FLAG;
        if (breakpoint ? dispatch_breakpoint(stepper, ucontext, breakpoint)
                       : dispatch(stepper, ucontext, &in, call))
            return true;
    }
    cpu_end_stepping(ucontext);
    *mask_of(ucontext) |= stepper->trap_blocked ? TRAP_BIT : 0;
    return false;
}

bool cpu_stepper_continue(struct cpu_stepper *stepper, void *ucontext)
{
    uint64_t *registers = registers_of(ucontext);
    struct cpu_step *step = &stepper->running;
    if (stepper->detour_end && registers[REG_RIP] == stepper->detour_end)
        registers[REG_RIP] = step->end;
    if (step->kind == CPU_STEP_REPEAT && registers[REG_RIP] == step->pc)
        return true;
    /* The kernel returns from a system call with the flag set, so one more instruction runs. */
    if (step->kind == CPU_STEP_SYSTEM_CALL && registers[REG_RIP] != step->next_pc) {
        struct x86_instruction in;
        step->sp = registers[REG_RSP];
        stepper->after(stepper, step);
        prepare(stepper, step->next_pc, &in);
    }
    report(stepper, registers);
    return cpu_stepper_start(stepper, ucontext);
}

bool cpu_is_step_trap(const siginfo_t *info, const void *ucontext)
{
    uint64_t pc = cpu_context_pc(ucontext);
    return info->si_code == TRAP_TRACE ||
           (info->si_code == SI_KERNEL && pc > (uint64_t)cpu_detours &&
            pc <= (uint64_t)cpu_detours_end);
}

void cpu_end_stepping(void *ucontext)
{
    registers_of(ucontext)[REG_EFL] &= ~(uint64_t)TRAP_FLAG;
}

bool cpu_is_linkage_stub(uint64_t pc)
{
    struct x86_instruction in;
    if (decode(NULL, pc, &in) && in.opcode == 0x0f1e) /* endbr64 */
        decode(NULL, pc + in.length, &in);
    return x86_is_indirect_jump(&in) && in.pc_relative;
}

bool cpu_can_step(void)
{
    return true;
}
