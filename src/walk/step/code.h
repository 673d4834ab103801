/* What a module's CFI and instructions say about a pc. */
#ifndef WALK_STEP_CODE_H
#define WALK_STEP_CODE_H

#include "walk/modules/copied_cfi.h"
#include "walk/step/walk.h"

struct module_cfi {
    struct copied_cfi bytes;
    struct sigwalk_walk *walk;
    const struct module *module;
    struct cfi_entry entry;
    struct cfi_row row;
};

/* These two fill in `cfi->entry`, and the second `cfi->row` too. */
enum cfi_status code_find_entry(struct module_cfi *cfi, struct sigwalk_walk *walk,
                                const struct module *module, uint64_t pc);
enum cfi_status code_find_row(struct module_cfi *cfi, struct sigwalk_walk *walk,
                              const struct module *module, uint64_t pc);

/* After code_find_row() has found none: the same from .debug_frame, if that has been handed in. */
bool code_find_indexed_row(struct module_cfi *cfi, uint64_t pc);

/* Reads the code of the process being walked. */
struct cpu_reader code_reader(struct sigwalk_walk *walk);

/* Whether a function could really return to `pc`. */
bool code_is_return_address(struct sigwalk_walk *walk, uint64_t pc);

enum call_verdict { CALL_IMPOSSIBLE, CALL_POSSIBLE, CALL_CERTAIN };

/* Whether the call before `return_address` leads to the function that holds `callee_pc`. */
enum call_verdict call_check(struct sigwalk_walk *walk, uint64_t return_address,
                             uint64_t callee_pc);

/* Whether the frame, whose row has been found, is the C++ unwinder's at the end of a throw. It has
 * then overwritten its saved registers with the catcher's, and its CFI does not say so. */
bool code_is_resuming(struct module_cfi *cfi);

/* The rule for the cursor's pc. 0 if nothing could return there. */
rule_t code_rule(struct sigwalk_walk *walk, const struct module *module);

#endif
