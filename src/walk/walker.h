/* The walker, as the rest of the project calls it. It is signal-safe and keeps errno, except
 * where a comment says otherwise. */
#ifndef WALK_WALKER_H
#define WALK_WALKER_H

#include "walk/process.h"

#include <pthread.h>

/* What the caller knows of the thread being walked. Zero means unknown in every field. */
struct walk_hints {
    /* A stack that stays mapped during the walk. Any of its pages may be protected. */
    uint64_t stack_low, stack_high;
    int32_t tid;
    bool takes_faults; /* the walker is known to run with SIGSEGV and SIGBUS unblocked */
    bool is_alone;     /* no other thread can change the mappings during the walk */
    char *thread_name; /* as sigwalk_walk_thread_name() gives it */
};

/* The calling thread's kernel id with no system call, or 0: libc makes a clock id from it. */
static inline int32_t tid_from_libc(void)
{
    clockid_t clock;
    return pthread_getcpuclockid(pthread_self(), &clock) ? 0 : (int32_t)(~(uint32_t)clock >> 3);
}

/* What pthread_self() gives, without a load through the thread pointer. If the host has moved that
 * pointer, this is no thread's pthread_t. */
uint64_t walk_own_pthread(void);

/* The thread pointer of the thread with this pthread_t; 0 for 0. */
uint64_t walk_thread_pointer_of(uint64_t pthread);

/* Sets the bounds of the calling thread's stack, or zeroes them if they cannot be found. Not
 * signal-safe: on any thread but the first, libc may call malloc. */
void walk_find_own_stack(struct walk_hints *hints);

/* These trust their arguments, and set `stack->count` and `stack->stop`. */
/* For the sampler's own handler, on its own stack: it uses 40 KB. */
void walk_from_context(const void *ucontext, const struct walk_hints *hints,
                       struct sigwalk_stack *stack);
/* From the caller of a function that has called cpu_capture(), and has not returned since. */
struct cpu_registers;
void walk_from_caller(const struct cpu_registers *registers, const struct walk_hints *hints,
                      struct sigwalk_stack *stack);
/* The pc and the stack pointer are enough. The thread may run meanwhile. `reader` may be NULL. */
void walk_from_registers(const struct sigwalk_registers *registers, const struct walk_hints *hints,
                         const struct sigwalk_reader *reader, struct sigwalk_stack *stack);

/* Walks a thread of another process. `stand_in` is NULL, or serves the stack and the runtimes'
 * data. `thread_name` is as in the hints. As signal-safe as the description's functions are. */
void walk_in_process(struct walk_process *process, const struct sigwalk_registers *registers,
                     const struct sigwalk_reader *stand_in, char *thread_name,
                     struct sigwalk_stack *stack);

/* Has the plug-ins inspect the module at `address` now, as a walk would on meeting it. Its
 * data must be final, so this is done only if `is_read_only` shows that the loader has protected
 * what it relocates. That is given the description's `memory.data`. */
void walk_inspect_process(struct walk_process *process, uint64_t address,
                          bool (*is_read_only)(void *data, uint64_t address));

/* Whether these came whole from an embedder. */
bool walk_accepts(const struct sigwalk_registers *registers, const struct sigwalk_stack *stack);

/* Where a thread's last walk found its rules. It affects only speed, and starts as zero. */
enum { WALK_TRAIL_SIZE = 63 };
struct walk_trail {
    uint32_t count;
    int32_t offsets[WALK_TRAIL_SIZE];
};

/* For walks that are far apart in time: call the first as early as can be before each, and the
 * second after it. */
void walk_prefetch(const struct walk_trail *trail, const struct walk_hints *hints,
                   const void *ucontext);
void walk_leave_trail(struct walk_trail *trail, const struct sigwalk_stack *stack);

/* Copies this process's memory, or returns false. Never faults. */
bool walk_copy(uint64_t address, void *buffer, size_t size);

/* What plug-ins gave to sigwalk_runtime_warn(); NULL past the last. */
const char *walk_warning(size_t index);

/* Never call process_vm_readv again, for seccomp policies that kill. */
void walk_forbid_kernel_copy(void);

/* Fills in a native frame for `pc`, with its module if it has one. */
void walk_native_frame(uint64_t pc, struct sigwalk_frame *frame);

/* Where the function that holds `pc` starts, by its CFI, or 0. */
uint64_t walk_function_start(uint64_t pc);

/* Makes known an ELF file that the caller, not the loader, has mapped, with its header at
 * `header`. Returns the module's id, or 0. */
uint32_t walk_add_module(const char *path, uint64_t header);

/* Gives an id to code that frames name but no walk meets, such as the kernel's. Its text and build
 * id are kept. Returns the id, or 0. */
uint32_t walk_add_unwalked_module(const struct sigwalk_module *info);

/* Tell the walker of CFI for generated code: a section that ends with a zero word, or one FDE. It
 * must still be in place when it is deregistered. */
void walk_register_frames(const void *frames);
void walk_deregister_frames(const void *frames);

/* `address` is the one in the ELF file, without the bias. */
typedef void walk_export_visitor(void *data, uint64_t address, uint64_t size, const char *name);

/* Visits the functions in a module's dynamic symbol table, for as long as it stays loaded. */
void walk_visit_exports(uint32_t module, walk_export_visitor *visit, void *data);

/* The same for a module in the memory that `reader` shows. Only `module->start` must be set. */
void walk_visit_exports_through(const struct sigwalk_module *module,
                                const struct sigwalk_reader *reader, walk_export_visitor *visit,
                                void *data);

/* A VM blocks every signal while it handles a fault. With our handler in front, it lets these in,
 * so that its time there is sampled. Bit 0 is signal 1. */
void walk_admit_signals(uint64_t signals_mask);

/* Undoes sigwalk_enable_guarded_loads(), and puts the VM's handlers back. No walk may be running.
 */
void walk_disable_guarded_loads(void);

#endif
