/* Which builtin a pc is in. */
#ifndef RUNTIMES_V8_HANDLER_BUILTINS_H
#define RUNTIMES_V8_HANDLER_BUILTINS_H

#include "runtimes/v8/handler/engine.h"

enum builtin_role {
    BUILTIN_NONE,
    BUILTIN_PLAIN,
    BUILTIN_HANDLER,     /* runs one bytecode */
    BUILTIN_INTERPRETER, /* makes an interpreted frame, and calls the handlers */
    BUILTIN_PROLOGUE,    /* makes the frame of the baseline code that calls it */
    BUILTIN_TIERING,     /* may be jumped to with a function's frame in place */
    BUILTIN_DEOPTIMIZER,
    BUILTIN_BARRIER /* may be called by code that has no frame */
};

struct v8_builtin {
    enum builtin_role role;
    uint32_t name;
    uint64_t pc; /* in the module, even if it ran in a copy */
};

struct v8_builtin v8_builtin_at(struct v8_view *view, uint64_t pc);

/* Forgets that `pc` was in no copy of the builtins. */
void v8_builtins_doubt(uint64_t pc);

/* Whether the builtins, or a copy of them, start at `address`. */
bool v8_builtins_start_at(const struct v8_view *view, uint64_t address);

/* Fills in the engine's `builtins`, from the memory of its module. */
bool v8_builtins_search(const struct v8_view *view);

#endif
