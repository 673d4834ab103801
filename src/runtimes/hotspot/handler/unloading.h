/* A class that is loaded after another was unloaded can have every address that the old one had.
 * The VM counts the classes that it unloads, before it frees them, for tools such as jstat. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_UNLOADING_H
#define RUNTIMES_HOTSPOT_HANDLER_UNLOADING_H

#include "runtimes/hotspot/handler/vm.h"

/* The address of that count, or 0, as under -XX:-UsePerfData. */
uint64_t unloading_find_counter(const struct vm *vm);

static inline void unloading_prefetch(const struct vm *vm)
{
    prefetch(vm->state->code.unload_counter);
}

/* A number that changes whenever a class is unloaded, or 0 when that cannot be known. */
static inline uint64_t unloading_era(const struct vm *vm)
{
    struct walk_state *state = vm->state;
    uint64_t count;
    if (!state->era && state->code.unload_counter &&
        sigwalk_read_word(vm->walk, state->code.unload_counter, &count))
        state->era = count + 1;
    return state->era;
}

#endif
