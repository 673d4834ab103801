/* One walk's view of the VM: a layout, and a way to read. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_VM_H
#define RUNTIMES_HOTSPOT_HANDLER_VM_H

#include "hot_code.h"
#include "os/handler/hash.h"
#include "runtimes/hotspot/handler/caches.h"
#include "runtimes/hotspot/layout.h"

#include <sigwalk/runtime.h>

enum { WORD = 8, MAX_CODE_HEAPS = 4 };

struct code_heap {
    uint64_t low, size, segment_map;
    uint32_t segment_shift;
};

/* Fixed once the VM has started. */
struct code_map {
    struct code_heap heaps[MAX_CODE_HEAPS];
    uint64_t low, high; /* of them all: they are parts of one reservation */
    uint64_t interpreter, interpreter_size;
    uint64_t call_stub_return;
    uint64_t unload_counter; /* for live walks only; may be 0 */
};

/* What lasts from one callback to the next. */
struct walk_state {
    struct code_map code;
    bool has_code, sought_thread;
    bool left_java;        /* the thread's own anchor is behind the cursor */
    bool yielding;         /* a virtual thread is being frozen */
    uint32_t work;         /* see vm_spend() */
    uint64_t thread;       /* the JavaThread, or 0 */
    uint64_t era;          /* see unloading_era() */
    uint64_t checked_blob; /* the last that a cached call site was checked against, and its id */
    uint32_t checked_id;
    /* The youngest frame that a freeze would copy, and the count of frames from it on. */
    uint32_t frame_count;
    uint64_t top_pc;
    uint64_t next_anchor; /* once `left_java`: where the last entry frame saved one, or 0 */
};

struct vm {
    const struct vm_layout *layout;
    struct sigwalk_walk *walk;
    struct walk_state *state;
    struct caches *caches; /* NULL unless reads show the process as it is */
};

/* Every loop whose length the VM's memory decides pays from one budget, of some 10 ms a walk. */
static inline bool vm_spend(const struct vm *vm, uint32_t work)
{
    enum { BUDGET = 1 << 20 };
    if (vm->state->work < BUDGET)
        vm->state->work += work;
    return vm->state->work < BUDGET;
}

/* These give 0 for what cannot be read, which every caller must be ready for anyway. */

static inline uint64_t vm_word(const struct vm *vm, uint64_t address)
{
    uint64_t word;
    return sigwalk_read_word(vm->walk, address, &word) ? word : 0;
}

/* For an aligned number. A narrow copy into a word would stall the load that follows it. */
static inline uint64_t vm_number(const struct vm *vm, uint64_t address, size_t size)
{
    if (size == 0)
        return 0;
    uint64_t number = vm_word(vm, address - address % WORD) >> (address % WORD * 8);
    return size < WORD ? number & ((1ULL << size * 8) - 1) : number;
}

static inline uint64_t vm_field(const struct vm *vm, uint64_t object, struct field field)
{
    return object ? vm_number(vm, object + field.offset, field.size) : 0;
}

static inline void prefetch(uint64_t address)
{
    __builtin_prefetch((const void *)address);
}

static inline uint64_t slot_of(uint64_t base, int64_t index)
{
    return base + (uint64_t)index * WORD;
}

/* A number below `count`, which need not be a power of two. */
static inline uint64_t index_for(uint64_t key, uint32_t count)
{
    return (uint64_t)(uint32_t)hash_step(0, key) * count >> 32;
}

#endif
