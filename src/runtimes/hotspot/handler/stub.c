/* Frames of stubs and adapters, and those by which C enters Java. */
#include "runtimes/hotspot/handler/anchor.h"
#include "runtimes/hotspot/handler/run.h"
#include "runtimes/hotspot/handler/stub_names.h"

/* The longest intrinsics are unrolled hashes and ciphers. */
enum { MAX_STEPS = 16384 };

int emit_stub(const struct vm *vm, const struct blob *blob, const struct java_frame *frame)
{
    struct sigwalk_frame found = unnamed(frame, SIGWALK_FRAME_STUB);
    found.name = blob_name(vm, blob, frame->pc - (frame->arrival != INTERRUPTED));
    return emit(vm, &found);
}

/* Not inlined, so that a run is on the stack only while it is needed. */
__attribute__((noinline)) static int leave_by_running(const struct vm *vm, const struct blob *blob,
                                                      struct java_frame *frame)
{
    struct run run;
    struct java_frame caller;
    run_start(&run, vm, blob, frame, MAX_STEPS);
    for (enum run_event event; (event = run_next(&run)) != RUN_STUCK && event != RUN_TOO_LONG;) {
        bool anchored = event == RUN_CALLED && run.anchor_sp && blob->frame_size;
        if (anchored ? run_leave_frame(&run, run.anchor_sp + blob->frame_size, &caller)
                     : event == RUN_LEFT && run_find_caller(&run, &caller)) {
            *frame = caller;
            return SIGWALK_CONTINUE;
        }
    }
    return SIGWALK_STOP_UNKNOWN_STUB_FRAME;
}

/* The older Java frames are recorded in an anchor that this frame saved, or 0 if unknown. */
HOT_IN_JAVA static int leave_java(const struct vm *vm, struct java_frame *frame,
                                  uint64_t saved_anchor)
{
    if (frame->fp < frame->sp || frame->fp % WORD)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    vm->state->left_java = true;
    vm->state->next_anchor = saved_anchor > frame->sp ? saved_anchor : 0;
    return leave_frame(vm, frame, slot_of(frame->fp, FRAME_TOP_SLOT), FROM_STUB);
}

HOT_IN_JAVA int step_entry(const struct vm *vm, struct java_frame *frame)
{
    struct sigwalk_frame found = unnamed(frame, SIGWALK_FRAME_STUB);
    HOT_DATA static _Atomic uint32_t name;
    found.name = GET(name);
    if (!found.name)
        SET(name, found.name = stub_name("call_stub"));
    uint64_t wrapper = vm_word(vm, slot_of(frame->fp, vm->layout->cpu.call_wrapper_slot));
    int result = emit(vm, &found);
    return result == SIGWALK_CONTINUE
               ? leave_java(vm, frame, wrapper + vm->layout->wrapper_anchor.offset)
               : result;
}

static uint64_t anchor_of_upcall(const struct vm *vm, const struct blob *blob, uint64_t sp)
{
    const struct vm_layout *layout = vm->layout;
    return layout->upcall_data.size
               ? sp + vm_field(vm, blob->start, layout->upcall_data) + layout->upcall_anchor.offset
               : 0;
}

int step_stub(const struct vm *vm, const struct blob *blob, struct java_frame *frame)
{
    int result = emit_stub(vm, blob, frame);
    if (result != SIGWALK_CONTINUE)
        return result;
    if (blob->kind == BLOB_UPCALL && frame->arrival == FROM_JAVA)
        return leave_java(vm, frame, anchor_of_upcall(vm, blob, frame->sp));
    if (frame->arrival == FROM_JAVA)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    if (blob->frame_size && anchor_adopt(vm, blob, frame))
        return leave_frame(vm, frame, frame->sp + blob->frame_size, FROM_STUB);
    return leave_by_running(vm, blob, frame);
}
