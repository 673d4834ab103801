/* What optimised code keeps so that V8 can turn its frames back into the interpreter's. */
#ifndef RUNTIMES_V8_HANDLER_DEOPTIMIZATION_H
#define RUNTIMES_V8_HANDLER_DEOPTIMIZATION_H

#include "runtimes/v8/handler/heap.h"

/* Elements of the code's data, from the layout's `deopt_shared`. */
enum { DEOPT_INLININGS = 1, DEOPT_FIRST_EXIT, DEOPT_ENTRIES = 5 };

static inline bool v8_is_maglev(const struct v8_view *view)
{
    return view->code.kind == view->layout->baseline_kind + 1U;
}

struct v8_safepoint {
    uint32_t return_offset;
    int32_t exit; /* an index, or -1 */
};

/* Finds the call in `view->code` that returns to `offset`. Once the code is thrown away, its calls
 * return to exits at its end, and this finds them by those too. */
bool v8_safepoint_find(struct v8_view *view, uint32_t offset, struct v8_safepoint *safepoint);

struct v8_call {
    uint32_t literal; /* the index of its SharedFunctionInfo */
    int32_t bytecode_offset;
};

/* Gives the interpreted frames that an exit would make, outermost first. Returns how many, or 0. */
size_t v8_translation_read(struct v8_view *view, struct v8_array data, uint32_t exit,
                           struct v8_call *calls, size_t capacity);

#endif
