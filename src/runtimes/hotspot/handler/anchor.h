/* Anchors: the VM's record of the last Java frame before a call to C. The VM completes them lazily
 * and asserts that nobody else has, so they are copied, checked, and completed in the copy. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_ANCHOR_H
#define RUNTIMES_HOTSPOT_HANDLER_ANCHOR_H

#include "runtimes/hotspot/handler/frame.h"

struct anchor {
    uint64_t pc, sp, fp;
};

/* The JavaThread being walked, or 0. `sp` only makes the search quicker. */
uint64_t thread_find(const struct vm *vm, uint64_t sp);

/* Copies the anchor of the youngest Java frame that the walk has not passed, now that it is at
 * `sp`. Returns SIGWALK_CONTINUE, or what is wrong with it. */
int anchor_copy(const struct vm *vm, uint64_t sp, struct anchor *anchor);

/* If the frame called C, and has a valid anchor, takes sp and fp from there. */
bool anchor_adopt(const struct vm *vm, const struct blob *blob, struct java_frame *frame);

#endif
