/* The frame that the plug-in stands on, and one step for each kind. A step emits the frame and
 * replaces it with its caller; it returns SIGWALK_CONTINUE, or why the walk ends. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_FRAME_H
#define RUNTIMES_HOTSPOT_HANDLER_FRAME_H

#include "cpu.h"
#include "runtimes/hotspot/handler/code.h"

/* How the walk came to a frame, which decides how far its shape can be trusted. */
enum arrival {
    INTERRUPTED, /* at any instruction */
    FROM_NATIVE, /* at a call to C, with or without an anchor */
    FROM_STUB,   /* at a call, perhaps with extra words pushed, or none of its own left */
    FROM_JAVA    /* at a call of a method: the frame is whole */
};

struct registers {
    uint64_t known; /* bit n: value[n] is set */
    uint64_t value[EFFECT_REGISTER_COUNT];
};

struct java_frame {
    uint64_t pc, sp, fp;
    enum arrival arrival;
    uint8_t flags;           /* enum sigwalk_frame_flag */
    struct registers others; /* any that are known besides sp and fp */
};

static inline bool register_known(const struct registers *registers, unsigned number)
{
    return registers->known >> number & 1;
}

static inline uint64_t register_or_zero(const struct registers *registers, unsigned number)
{
    return register_known(registers, number) ? registers->value[number] : 0;
}

static inline int emit(const struct vm *vm, const struct sigwalk_frame *frame)
{
    return sigwalk_emit(vm->walk, frame, sizeof *frame) ? SIGWALK_CONTINUE
                                                        : SIGWALK_STOP_DEPTH_LIMIT;
}

/* What to emit for `frame`, but for its name. */
static inline struct sigwalk_frame unnamed(const struct java_frame *frame, uint8_t kind)
{
    return (struct sigwalk_frame){
        .pc = frame->pc, .position = -1, .kind = kind, .flags = frame->flags};
}

static inline int move_to(struct java_frame *frame, uint64_t pc, uint64_t sp, uint64_t fp,
                          enum arrival arrival)
{
    frame->pc = pc;
    frame->sp = sp;
    frame->fp = fp;
    frame->arrival = arrival;
    frame->flags = 0;
    frame->others.known = 0;
    return SIGWALK_CONTINUE;
}

/* Every frame ends with its caller's fp and its return address, in the two words below `top`. */
static inline int leave_frame(const struct vm *vm, struct java_frame *frame, uint64_t top,
                              enum arrival arrival)
{
    uint64_t saved[2];
    if (!sigwalk_read(vm->walk, top - sizeof saved, saved, sizeof saved))
        return SIGWALK_STOP_UNREADABLE;
    return move_to(frame, cpu_strip_return_address(saved[1]), top, saved[0], arrival);
}

/* Interpreted and entry frames are found from fp, and their callees may have moved sp. */
static inline bool found_by_fp(const struct vm *vm, uint64_t pc)
{
    return in_interpreter(vm, pc) || pc == vm->state->code.call_stub_return;
}

/* In words from an interpreted frame's fp, on every CPU. */
enum { SENDER_SP_SLOT = -1, METHOD_SLOT = -3, FRAME_TOP_SLOT = 2 };

int step_interpreted(const struct vm *vm, const struct blob *blob, struct java_frame *frame);
int step_compiled(const struct vm *vm, const struct blob *blob, struct java_frame *frame);
int step_stub(const struct vm *vm, const struct blob *blob, struct java_frame *frame);
int step_entry(const struct vm *vm, struct java_frame *frame);
int step_deoptimizer(const struct vm *vm, const struct blob *blob, struct java_frame *frame);
int step_continuation_stub(const struct vm *vm, const struct blob *blob, struct java_frame *frame);

/* Emit a whole frame and stay on it. */
int emit_interpreted(const struct vm *vm, const struct java_frame *frame);
int emit_stub(const struct vm *vm, const struct blob *blob, const struct java_frame *frame);

#endif
