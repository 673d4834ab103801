/* One machine frame of V8's, as the stack shows it. */
#ifndef RUNTIMES_V8_HANDLER_FRAME_H
#define RUNTIMES_V8_HANDLER_FRAME_H

#include "runtimes/v8/handler/builtins.h"

enum { MAX_FRAME_BATCH = SIGWALK_MAX_RANGES };

enum v8_frame_type {
    FRAME_BUILTIN, /* with a function, it may stand on that function's frame */
    FRAME_INTERPRETED,
    FRAME_GENERATED
};

struct v8_frame {
    uint64_t pc;
    uint64_t function, bytecode; /* values, or 0 */
    uint64_t shared;             /* the function's, if it has been read */
    int32_t bytecode_offset;     /* -1 on entry */
    uint32_t builtin_name;       /* 0 if no builtin is to be shown */
    uint8_t type, flags;
    uint8_t function_flags; /* for the function that a builtin stands on */
    uint8_t marker;         /* the type of the frame at fp, if that has no function */
    bool has_frame, is_deoptimizing;
};

static inline bool is_interrupted(const struct v8_frame *frame)
{
    return frame->flags & SIGWALK_FRAME_INTERRUPTED;
}

/* The type of frame that a word at SLOT_MARKER gives; 0 if it is a context, as in JavaScript's. */
static inline uint8_t marker_in(uint64_t word)
{
    return word % 2 == 0 && word < 128 ? (uint8_t)(word / 2) : 0;
}

static inline bool is_wasm_marker(uint8_t marker)
{
    return marker >= MARKER_WASM && marker <= MARKER_LAST_WASM;
}

/* One pass over the frames between two native ones. */
struct v8_run {
    struct v8_view *view;
    struct sigwalk_cursor *cursor;
    bool has_moved;     /* so the walker's registers are no longer the cursor's */
    uint64_t lowest_sp; /* slots below it have not been written yet */
    enum builtin_role callee;
    struct sigwalk_range copied;
    uint8_t stack[4096 + 64];
};

static inline void v8_run_begin(struct v8_run *run, struct v8_view *view,
                                struct sigwalk_cursor *cursor)
{
    run->view = view;
    run->cursor = cursor;
    run->has_moved = false;
    run->lowest_sp = cursor->sp;
    run->callee = BUILTIN_NONE;
    run->copied = (struct sigwalk_range){0, 0};
}

/* Describes the frame at the cursor, and moves to its caller. `frame` is set even on failure. */
int v8_leave_frame(struct v8_run *run, struct v8_frame *frame);

/* Whether the frame pointer is that of the code at the cursor. If not, it is still, or once more,
 * the caller's. */
enum v8_shape { SHAPE_FRAMED, SHAPE_POPPING_FRAME, SHAPE_BEFORE_FRAME, SHAPE_FRAMELESS };

/* Fills in `caller` for the last two. */
enum v8_shape v8_shape_find(struct v8_run *run, struct v8_builtin builtin,
                            struct sigwalk_cursor *caller);

#endif
