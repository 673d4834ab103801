/* The V8 of one module, and one walk's view of it. */
#ifndef RUNTIMES_V8_HANDLER_ENGINE_H
#define RUNTIMES_V8_HANDLER_ENGINE_H

#include "cpu_v8.h"
#include "runtimes/v8/handler/layout.h"

#include <stdatomic.h>

enum { MAX_BUILTINS = 4096, BUILTIN_DESCRIPTION_SIZE = 24 };

/* The machine code that V8 was built with: the interpreter, inline caches and the standard library.
 * It has no unwind table. */
struct v8_builtins {
    struct sigwalk_range code;
    uint64_t descriptions; /* each starts with the address of a name, and a kind */
    uint32_t count, handler_kind;
    struct builtin_extent {
        uint32_t start, size;
    } extents[MAX_BUILTINS];
    _Atomic uint32_t learnt[MAX_BUILTINS]; /* a name and a role, or 0 */
};

/* Fixed once it is published, but for `learnt`. */
struct v8_engine {
    uint32_t module;
    struct sigwalk_range module_range;
    const struct v8_layout *layout;
    struct v8_types types;
    struct v8_conventions cpu;
    struct v8_builtins builtins;
};

/* Code that V8 has generated. */
struct v8_code {
    uint64_t object, start;
    uint32_t size, kind;
};

/* What lasts from one callback of a walk to the next. */
struct v8_view {
    struct v8_engine *engine;
    struct sigwalk_walk *walk;
    const struct v8_layout *layout;
    const struct v8_types *types;
    uint32_t work;          /* see v8_spend() */
    uint64_t builtins_copy; /* one that this walk has seen to be there */
    uint64_t salt;          /* for what a walk that is not live notes of lines */
    struct v8_code code;    /* the last that was found */
};

/* Every loop whose length the program's memory decides pays from one budget for the walk. A unit is
 * about the time to decode a byte. */
static inline bool v8_spend(struct v8_view *view, uint32_t work)
{
    enum { BUDGET = 1 << 22 };
    if (view->work < BUDGET)
        view->work += work;
    return view->work < BUDGET;
}

/* These give 0 for what cannot be read, which every caller must be ready for anyway. */

static inline uint64_t v8_word(const struct v8_view *view, uint64_t address)
{
    uint64_t word;
    return sigwalk_read_word(view->walk, address, &word) ? word : 0;
}

static inline uint32_t v8_u32(const struct v8_view *view, uint64_t address)
{
    uint32_t number;
    return sigwalk_read(view->walk, address, &number, sizeof number) ? number : 0;
}

static inline bool is_within(struct sigwalk_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

#endif
