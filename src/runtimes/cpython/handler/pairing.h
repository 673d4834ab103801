/* Decides which Python frames a native frame of the eval loop is running, and emits them. */
#ifndef RUNTIMES_CPYTHON_HANDLER_PAIRING_H
#define RUNTIMES_CPYTHON_HANDLER_PAIRING_H

#include "runtimes/cpython/handler/vm.h"

/* These return as `after_native` does. `is_first` is for the eval frame nearest to the leaf. */

/* 3.9 and 3.10. */
int pair_by_count(const struct vm *vm, const struct sigwalk_native_frame *native, bool is_first);

/* From 3.11. */
int pair_by_address(const struct vm *vm, const struct sigwalk_native_frame *native, bool is_first);

/* Keeps the native frame, with the mark that says that frames may be missing. */
static inline int keep_as_unpaired(const struct vm *vm, const struct sigwalk_native_frame *native)
{
    struct sigwalk_frame frame = *native->frame;
    frame.flags |= SIGWALK_FRAME_GUESSED;
    return sigwalk_emit(vm->walk, &frame, sizeof frame) ? SIGWALK_CONTINUE
                                                        : SIGWALK_STOP_DEPTH_LIMIT;
}

#endif
