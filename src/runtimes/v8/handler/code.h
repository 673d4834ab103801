/* Code that V8 has generated, and the tables that lead from it to the source. */
#ifndef RUNTIMES_V8_HANDLER_CODE_H
#define RUNTIMES_V8_HANDLER_CODE_H

#include "runtimes/v8/handler/heap.h"

/* Those of JavaScript start at the layout's `baseline_kind`: it, Maglev and TurboFan. */
enum { CODE_KIND_BUILTIN = 2, CODE_KIND_REGEXP, CODE_KIND_FIRST_WASM };

/* Sets `view->code` to the code that holds `pc`. */
bool v8_code_find(struct v8_view *view, uint64_t pc);

struct v8_position {
    int32_t offset;   /* in the script; negative if it is not known */
    int32_t inlining; /* an index; negative in the outermost function */
};

static inline struct v8_position v8_position_of(uint64_t bits)
{
    bool is_of_builtin = bits & 1;
    return (struct v8_position){is_of_builtin ? -1 : (int32_t)(bits >> 1 & 0x3fffffff) - 1,
                                (int32_t)(bits >> 31 & 0xffff) - 1};
}

/* Looks up an offset in machine code or bytecode. Code with no table has no known position. */
bool v8_position_find(struct v8_view *view, uint64_t table, int32_t offset,
                      struct v8_position *position);

/* For an offset in baseline code: the bytecode that it came from, or -1 in the prologue. */
bool v8_bytecode_offset_find(struct v8_view *view, uint64_t table, uint64_t bytecode,
                             uint32_t code_offset, int32_t *offset);

#endif
