/* The walker's calls to runtime plug-ins. Ids start at 1, and a set has bit n for id n. */
#ifndef WALK_STEP_RUNTIMES_H
#define WALK_STEP_RUNTIMES_H

#include "walk/step/walk.h"

/* The set of runtimes that have an `inspect` callback. */
extern _Atomic uint32_t inspecting_runtimes __attribute__((visibility("hidden")));

/* Whether a runtime has claimed part of the module, or has yet to inspect it. */
static inline bool may_have_claims(const struct module *module)
{
    return atomic_load_explicit(&module->ignored_by, memory_order_relaxed) !=
           atomic_load_explicit(&inspecting_runtimes, memory_order_relaxed);
}

/* Makes this the runtime whose callbacks run next. */
const struct sigwalk_runtime *runtime_select(struct sigwalk_walk *walk, unsigned id);

/* A callback's result if it is SIGWALK_CONTINUE or a valid stop reason; else why the walk ends. */
int runtime_check_result(const struct sigwalk_walk *walk, int result);

/* Whether a runtime generated the code at the cursor. If so it steps, and `*result` is set. */
bool runtime_step(struct sigwalk_walk *walk, int *result);

/* Whether a runtime generated the code at `pc`. */
bool runtime_owns_code(struct sigwalk_walk *walk, uint64_t pc);

/* Calls the runtimes that have yet to inspect the module. */
void claims_inspect(struct sigwalk_walk *walk, const struct module *module);

/* These return SIGWALK_CONTINUE or an enum sigwalk_reason. */

int runtime_step_by(struct sigwalk_walk *walk, unsigned id);
int runtime_anchor(struct sigwalk_walk *walk);

/* Steps out of one or more frames in a module that may have claims. */
int claims_step(struct sigwalk_walk *walk, const struct module *module);

#endif
