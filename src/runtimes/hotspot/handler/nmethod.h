/* Compiled methods: what they record about each pc, and the inlined methods there. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_NMETHOD_H
#define RUNTIMES_HOTSPOT_HANDLER_NMETHOD_H

#include "runtimes/hotspot/handler/frame.h"

bool nmethod_is_deopt_handler(const struct vm *vm, const struct blob *blob, uint64_t pc);

/* Whether there is a record for exactly this pc, as for every call of a method. */
bool nmethod_describes(const struct vm *vm, const struct blob *blob, uint64_t pc);

/* If the frame awaits deoptimisation, gives it back the pc that the VM replaced. */
void nmethod_restore_pc(const struct vm *vm, const struct blob *blob, struct java_frame *frame);

/* Emits the methods of the call that returns to the frame's pc. Returns as a step does, with
 * SIGWALK_STOP_BAD_RUNTIME_FRAME and nothing emitted if no such call is recorded. */
int nmethod_emit_call(const struct vm *vm, const struct blob *blob, const struct java_frame *frame);

/* Emits the methods that the instruction at the frame's pc came from, by the next record.
 * `is_always_complete` lets later walks leave a frame at this pc as they leave one at a call. */
int nmethod_emit_near(const struct vm *vm, const struct blob *blob, const struct java_frame *frame,
                      bool is_always_complete);

/* Emits the outermost method alone. */
int nmethod_emit_outer(const struct vm *vm, const struct blob *blob,
                       const struct java_frame *frame);

#endif
