/* One Python frame, and how frames are shown. */
#ifndef RUNTIMES_CPYTHON_HANDLER_FRAME_H
#define RUNTIMES_CPYTHON_HANDLER_FRAME_H

#include "runtimes/cpython/handler/vm.h"

struct python_frame {
    uint64_t address, previous, code;
    uint64_t instruction;   /* its address; before 3.11, its offset in bytes, which may be -1 */
    uint32_t bytecode_copy; /* which thread's bytecode that lies in; 0 for the code object's own */
    bool is_entry;          /* C called it. From 3.12 it is then a dummy, on the C stack */
};

bool frame_read(const struct vm *vm, uint64_t address, struct python_frame *frame);

/* Emits frames in the place of a native one, whose flags the first takes from `*flags`. Returns
 * SIGWALK_CONTINUE, or why the walk ends. */
int frames_emit(const struct vm *vm, const struct python_frame *frames, size_t count, uint64_t pc,
                uint8_t *flags);

#endif
