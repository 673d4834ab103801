/* What the native walker needs from a CPU back end. All of it is signal-safe.
 *
 * arch/CPU/cpu_inline.h adds the constants and the inline functions. */
#ifndef CPU_H
#define CPU_H

#include "cpu_inline.h"
#include "hot_code.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/* Whether the page at `address` is readable right now. The kernel reads the new mask before it
 * rejects the way to apply it. */
static inline bool cpu_is_readable(uint64_t address)
{
    return cpu_syscall(SYS_rt_sigprocmask, -1, (long)(address & ~7UL), 0, 8, 0, 0) == -EINVAL;
}

/* Reads memory that may not be there. */
struct cpu_reader {
    bool (*read)(void *data, uint64_t address, void *buffer, size_t size);
    void *data;
};

void cpu_registers_from_context(const void *ucontext, struct cpu_registers *registers);

/* The interrupted registers that the kernel saved, given the sp of the signal trampoline. */
bool cpu_read_signal_frame(const struct cpu_reader *stack, uint64_t sp,
                           struct cpu_registers *registers);

uint64_t cpu_context_pc(const void *ucontext);
uint64_t cpu_context_sp(const void *ucontext);
void cpu_set_context_pc(void *ucontext, uint64_t pc);

/* Code that is known by its instructions, because its CFI is missing or cannot be relied on. */
enum cpu_landmark {
    CPU_NO_LANDMARK,
    CPU_SIGNAL_TRAMPOLINE,
    CPU_CONTEXT_START, /* where a function started by makecontext returns to */
    CPU_AFTER_CLONE    /* just after the system call: a leaf in the parent, a root in the child */
};

enum cpu_landmark cpu_find_landmark(const struct cpu_reader *code, uint64_t pc);

/* Whether the instruction that ends at `pc` could be a call. `target` is 0 if it is indirect. */
bool cpu_follows_call(const struct cpu_reader *code, uint64_t pc, uint64_t *target);

/* Where the call that ends at `pc` leads, through the GOT if need be; 0 if the code does not say.
 */
uint64_t cpu_call_destination(const struct cpu_reader *code, uint64_t pc);

/* Where the code at `pc` leads if it only jumps, as a PLT entry does; else 0. */
uint64_t cpu_stub_destination(const struct cpu_reader *code, uint64_t pc);

/* What an instruction does to the flow of control. */
struct cpu_jump {
    unsigned length;
    bool is_jump; /* perhaps a conditional one */
    bool is_call, may_run_on;
    uint64_t target; /* of a jump; 0 if the code does not say */
};

bool cpu_decode_jump(const struct cpu_reader *code, uint64_t pc, struct cpu_jump *jump);

/* Where a frame keeps its caller's state. The offsets are from the caller's sp, the CFA. */
struct cpu_frame_shape {
    bool from_fp; /* cfa_offset is added to the frame pointer, not the stack pointer */
    int64_t cfa_offset;
    int64_t return_offset; /* 0: the return address is in the link register */
    int64_t fp_offset;     /* 0: the frame pointer is unchanged */
    bool certain;          /* no call was crossed and nothing else assumed */
};

/* Works out the frame at `pc` by following the code to its return. `in_call` says that `pc` is a
 * return address. */
bool cpu_shape_from_code(const struct cpu_reader *code, uint64_t pc, bool in_call,
                         struct cpu_frame_shape *shape);

/* A bolder attempt, whose answer must be checked: where the return address is, or 0. It runs on
 * past switches, and follows an sp that was kept in another register or on the stack. */
uint64_t cpu_guess_return_slot(const struct cpu_reader *code, const struct cpu_reader *stack,
                               const struct cpu_registers *registers, unsigned most_instructions);

/* For the function at `start`, which keeps a frame pointer: how far its prologue leaves the stack
 * pointer below that. */
bool cpu_frame_pointer_height(const struct cpu_reader *code, uint64_t start, uint64_t pc,
                              uint64_t *height);

/* In a function that ends with __builtin_eh_return: whether the call that installs the catcher's
 * registers has begun by `pc`. */
bool cpu_is_about_to_resume(const struct cpu_reader *code, uint64_t pc);

/* Loads that may fault. A fault at a pc from cpu_guarded_start up to cpu_guarded_failure is
 * resumed at cpu_guarded_failure, which returns false. */
bool cpu_guarded_copy(void *buffer, uint64_t address, size_t size);
extern const char cpu_guarded_start[] __attribute__((visibility("hidden")));
extern const char cpu_guarded_failure[] __attribute__((visibility("hidden")));

#endif
