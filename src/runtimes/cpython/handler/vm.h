/* What the parts of the plug-in share during one walk. */
#ifndef RUNTIMES_CPYTHON_HANDLER_VM_H
#define RUNTIMES_CPYTHON_HANDLER_VM_H

#include "runtimes/cpython/handler/layout.h"

#include <string.h>

/* Limits on one walk, whatever the memory holds. */
enum { MAX_LINKS = 1 << 16, MAX_LINE_TABLE_BYTES = 1 << 22 };

/* A frame that this walk has shown. Its code is alive, so recursion need not read it again. */
struct shown_frame {
    uint64_t place; /* the code and the instruction; 0 in an empty entry */
    uint32_t name, line;
    int32_t position;
};

enum { SHOWN_FRAMES = 8 };

struct walk_state {
    uint32_t module; /* of the interpreter that the rest is about; 0 before the first eval frame */
    uint32_t links_followed, line_table_bytes;
    /* The next frames to show: a _PyCFrame in 3.11 and 3.12, else the youngest of them; or 0. */
    uint64_t top;
    struct sigwalk_range free_data; /* of the thread's data stack, where no frame is alive */
    /* 3.9 and 3.10 only. */
    bool is_counting, is_unsure;
    uint32_t eval_frames;
    uint32_t shown_count;
    struct shown_frame shown[SHOWN_FRAMES]; /* the latest, in a ring */
};

struct vm {
    const struct python_layout *layout;
    struct sigwalk_walk *walk;
    struct walk_state *state;
};

/* Call before following a pointer of a list. False once the walk has followed too many. */
static inline bool may_follow_link(const struct vm *vm)
{
    return vm->state->links_followed < MAX_LINKS && ++vm->state->links_followed;
}

/* A program that names a type gets its own copy of it from the loader, so the library's may not be
 * the one in use. The copy points to the same name. */
static inline bool is_type(const struct vm *vm, uint64_t actual, const struct python_type *type)
{
    uint64_t name;
    return actual == type->address ||
           (sigwalk_read_word(vm->walk, type_name_field(vm->layout, actual), &name) &&
            name == type->name);
}

static inline uint64_t word_in(const uint8_t *copy, size_t offset)
{
    uint64_t word;
    memcpy(&word, copy + offset, sizeof word);
    return word;
}

static inline int32_t int_in(const uint8_t *copy, size_t offset)
{
    int32_t value;
    memcpy(&value, copy + offset, sizeof value);
    return value;
}

#endif
