/* From 3.11, a run is the Python frames that one call of the eval loop is running. */
#ifndef RUNTIMES_CPYTHON_HANDLER_RUN_H
#define RUNTIMES_CPYTHON_HANDLER_RUN_H

#include "runtimes/cpython/handler/frame.h"

enum { KEPT_FRAMES = 32 };

struct run {
    /* A local variable of that call: its _PyCFrame, or from 3.13 its entry frame. 0 if there is no
     * run, or if it could not be found. */
    uint64_t marker;
    uint64_t next_top; /* of the run that called this one */
    bool is_broken;    /* its links are being changed, or are damaged */
    size_t count;
    struct python_frame frames[KEPT_FRAMES]; /* the youngest */
};

/* `top` and `free_data` are as in struct walk_state. */
void run_read(const struct vm *vm, uint64_t top, struct sigwalk_range free_data, struct run *run);

/* Returns as `after_native` does. */
int run_emit(const struct vm *vm, struct run *run, const struct sigwalk_frame *native);

#endif
