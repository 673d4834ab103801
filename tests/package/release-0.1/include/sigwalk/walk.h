/* The walker: stacks from registers. It needs no set-up and starts no thread or timer. */
#ifndef SIGWALK_WALK_H
#define SIGWALK_WALK_H

#include <sigwalk/frame.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A drop-in for backtrace(3): stores up to `max` return addresses, the caller's first, and
 * returns how many. Any thread; signal-safe. */
SIGWALK_API int sigwalk_backtrace(void **pcs, int max);

/* Where a walk puts its result. The caller owns it and the frames, which come leaf first. */
struct sigwalk_stack {
    size_t size;
    struct sigwalk_frame *frames;
    size_t frame_size; /* sizeof(struct sigwalk_frame) */
    size_t capacity;
    size_t count;             /* set by the walk */
    enum sigwalk_reason stop; /* set by the walk */
};

#define SIGWALK_STACK_INIT(frames, capacity)                                                       \
    {                                                                                              \
        sizeof(struct sigwalk_stack), (frames), sizeof(struct sigwalk_frame), (capacity), 0,       \
            SIGWALK_STOP_ROOT                                                                      \
    }

enum { SIGWALK_REGISTER_COUNT = 32 };

/* A thread's state at one instruction. */
struct sigwalk_registers {
    size_t size;
    uint64_t pc;
    uint64_t value[SIGWALK_REGISTER_COUNT]; /* by the CPU's DWARF register number */
    uint32_t known;                         /* bit n: value[n] is set. The stack pointer must be */
    int32_t tid;                            /* the kernel's id of their thread; 0 for the caller */
};

/* The memory that a walk sees, such as a copied stack. */
struct sigwalk_reader {
    size_t size;
    /* Copies `size` bytes at `address`, or returns false. Called only during the walk. */
    bool (*read)(void *data, uint64_t address, void *buffer, size_t size);
    void *data;
};

/* The walks return 0, or -EINVAL for a null or too small struct. Any thread; signal-safe. They
 * keep errno, and keep no pointer to their arguments. */

/* Walks from the caller of this function. */
SIGWALK_API int sigwalk_walk_self(struct sigwalk_stack *stack);

/* Walks from the ucontext_t that the calling thread's signal handler was given. */
SIGWALK_API int sigwalk_walk_context(const void *ucontext, struct sigwalk_stack *stack);

/* Walks from any registers. A null `reader` means this process's memory, with every read checked.
 * Code and CFI always come from this process. */
SIGWALK_API int sigwalk_walk_registers(const struct sigwalk_registers *registers,
                                       const struct sigwalk_reader *reader,
                                       struct sigwalk_stack *stack);

/* Fills `registers`, whose size the caller has set, from a ucontext_t. Returns as the walks do. */
SIGWALK_API int sigwalk_registers_from_context(const void *ucontext,
                                               struct sigwalk_registers *registers);

#ifdef __cplusplus
}
#endif

#endif
