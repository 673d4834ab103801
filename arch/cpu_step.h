/* Single-stepping and breakpoints, from a SIGTRAP handler. All of it is signal-safe. */
#ifndef CPU_STEP_H
#define CPU_STEP_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum cpu_step_kind {
    CPU_STEP_PLAIN,
    CPU_STEP_CALL,
    CPU_STEP_RETURN,
    CPU_STEP_JUMP, /* direct, and perhaps conditional */
    CPU_STEP_INDIRECT_JUMP,
    CPU_STEP_SYSTEM_CALL,
    CPU_STEP_REPEAT /* a repeated string instruction */
};

/* An instruction that has run. A repeated one is reported once. */
struct cpu_step {
    uint64_t pc, end;     /* its bytes */
    uint64_t next_pc, sp; /* just after it */
    enum cpu_step_kind kind;
};

/* One thread's stepping. The caller sets the first three fields, and zeroes the rest.
 *
 * New threads and processes are not stepped. Nor are signal handlers, unless they ask to be. The
 * stepped code may block SIGTRAP, and reads back what it set. */
struct cpu_stepper {
    /* Called before an instruction runs, unless that follows a system call, which hides it.
     * Returns false to stop stepping. `system_call` is the number of the one about to be made, or
     * -1. */
    bool (*before)(struct cpu_stepper *stepper, void *ucontext, long system_call);
    /* Called after every instruction. */
    void (*after)(struct cpu_stepper *stepper, const struct cpu_step *step);
    /* Optional. The breakpoint at `pc`, or NULL. */
    const struct cpu_breakpoint *(*breakpoint_at)(uint64_t pc);

    struct cpu_step running;
    uint64_t detour_end; /* where the pc will be after a copy of the instruction has run, or 0 */
    bool trap_blocked;
};

/* The functions below do nothing on a CPU where this is false. */
bool cpu_can_step(void);

/* Raises SIGTRAP, for a handler that is to start stepping the caller. */
void cpu_trap(void);

/* Starts at the context's pc, or goes on after a trap. The handler must then return. These return
 * false when stepping has stopped. */
bool cpu_stepper_start(struct cpu_stepper *stepper, void *ucontext);
bool cpu_stepper_continue(struct cpu_stepper *stepper, void *ucontext);

/* Whether stepping raised this SIGTRAP. If no stepper is waiting for it, end it. */
bool cpu_is_step_trap(const siginfo_t *info, const void *ucontext);
void cpu_end_stepping(void *ucontext);

/* Whether the code at `pc` only jumps through the GOT, as a PLT entry does. */
bool cpu_is_linkage_stub(uint64_t pc);

/* A trap in place of an instruction, which runs from a copy, so that no thread slips past. */
struct cpu_breakpoint {
    uint64_t pc;
    uint8_t original[16];
    uint8_t *copy;
};

/* These return 0 or a negative errno. The copy is never freed: a thread may be running in it. */
int cpu_breakpoint_set(struct cpu_breakpoint *breakpoint, uint64_t pc);
int cpu_breakpoint_clear(const struct cpu_breakpoint *breakpoint);

/* If this breakpoint raised the signal, puts the pc back on it and returns true. */
bool cpu_breakpoint_was_hit(const struct cpu_breakpoint *breakpoint, const siginfo_t *info,
                            void *ucontext);

/* Lets a thread that stands on the breakpoint run on. */
void cpu_breakpoint_pass(const struct cpu_breakpoint *breakpoint, void *ucontext);

#endif
