/* Virtual threads. After a yield the VM thaws only the youngest frames. The last of them returns to
 * a barrier, and the older ones stay frozen in a list of StackChunk objects. */
#include "runtimes/hotspot/handler/anchor.h"
#include "runtimes/hotspot/handler/call_site.h"
#include "runtimes/hotspot/handler/nmethod.h"
#include "runtimes/hotspot/handler/object.h"
#include "runtimes/hotspot/handler/run.h"

/* A ContinuationEntry is the body of enterSpecial's frame, which lies between the virtual thread's
 * frames and its carrier's. The VM does not describe it. */
enum { ENTRY_PARENT = 8, ENTRY_CONTINUATION = 16, USUAL_ENTRY_SIZE = 64 };

/* Offsets in bytes. Early builds of JDK 21 give the bottom as a count of arguments. */
struct chunk_layout {
    uint64_t klass;
    uint32_t tail; /* in the Continuation */
    uint32_t parent, owner, size, sp, bottom, arguments, stack;
};

static bool read_chunk_layout(const struct vm *vm, uint64_t continuation, struct chunk_layout *out)
{
    uint64_t owner =
        class_named(vm, object_class(vm, continuation), "jdk/internal/vm/Continuation");
    out->tail = owner ? class_field(vm, owner, "tail") : 0;
    uint64_t chunk = out->tail ? object_reference(vm, continuation, out->tail) : 0;
    out->klass = class_named(vm, object_class(vm, chunk), "jdk/internal/vm/StackChunk");
    if (!out->klass)
        return false;
    out->parent = class_field(vm, out->klass, "parent");
    out->owner = class_field(vm, out->klass, NULL);
    out->size = class_field(vm, out->klass, "size");
    out->sp = class_field(vm, out->klass, "sp");
    out->bottom = class_field(vm, out->klass, "bottom");
    out->arguments = out->bottom ? 0 : class_field(vm, out->klass, "argsize");
    /* The size of an instance, with flags in its low bits. */
    out->stack = (uint32_t)vm_field(vm, out->klass, vm->layout->klass_size) & ~7U;
    return out->parent && out->owner && out->size && out->sp && (out->bottom || out->arguments);
}

/* The barrier starts by loading sp from the thread's innermost entry. */
__attribute__((noinline)) static uint64_t find_entry(const struct vm *vm, const struct blob *blob,
                                                     struct java_frame *frame)
{
    enum { MAX_STEPS = 8 };
    const struct java_conventions *cpu = &vm->layout->cpu;
    frame->others.known = 1ULL << cpu->thread;
    frame->others.value[cpu->thread] = thread_find(vm, frame->sp);
    struct run run;
    run_start(&run, vm, blob, frame, 0);
    uint64_t entry = 0;
    for (unsigned i = 0; i < MAX_STEPS && !entry; i++) {
        run.steps_left = 1;
        if (run_next(&run) != RUN_TOO_LONG)
            break;
        for (unsigned j = 0; j < run.instruction.effect_count; j++) {
            const struct effect *effect = &run.instruction.effects[j];
            if (effect->kind == EFFECT_LOAD && effect->base == cpu->thread)
                entry = register_or_zero(&run.registers, effect->reg);
        }
    }
    while (entry && entry < frame->sp && vm_spend(vm, 64))
        entry = vm_word(vm, entry + ENTRY_PARENT);
    return entry;
}

/* In a chunk, an interpreted frame's fp and slots hold distances in words. Returns the frame's top
 * in `top`, and the caller's own sp in frame->sp. */
static int step_frozen_interpreted(const struct vm *vm, struct java_frame *frame, uint64_t *top,
                                   uint64_t end)
{
    uint64_t fp_slot = slot_of(*top, -2), fp = slot_of(fp_slot, (int64_t)vm_word(vm, fp_slot));
    if (fp < *top || fp >= end)
        return SIGWALK_STOP_FROZEN_FRAMES;
    frame->fp = fp;
    frame->sp = *top;
    int result = emit_interpreted(vm, frame);
    int64_t locals = (int64_t)vm_word(vm, slot_of(fp, vm->layout->cpu.locals_slot));
    *top = slot_of(fp, locals) + WORD >= end ? end : slot_of(fp, FRAME_TOP_SLOT);
    frame->sp = slot_of(fp, (int64_t)vm_word(vm, slot_of(fp, SENDER_SP_SLOT)));
    return result;
}

static int step_frozen_compiled(const struct vm *vm, struct java_frame *frame, uint64_t *top)
{
    struct call_site site;
    struct blob blob;
    int result;
    if (frame->sp < *top)
        return SIGWALK_STOP_FROZEN_FRAMES;
    if (call_site_find(vm, frame->pc, false, &site)) {
        result = call_site_emit(vm, &site, frame);
        frame->sp += site.frame_size;
    } else if (blob_find(vm, frame->pc, &blob) && blob.kind == BLOB_METHOD && blob.frame_size) {
        nmethod_restore_pc(vm, &blob, frame);
        result = nmethod_emit_call(vm, &blob, frame);
        frame->sp += blob.frame_size;
    } else {
        return SIGWALK_STOP_FROZEN_FRAMES;
    }
    *top = frame->sp;
    return result;
}

static int emit_chunk(const struct vm *vm, const struct chunk_layout *layout, uint64_t chunk)
{
    uint64_t size = vm_number(vm, chunk + layout->size, 4);
    uint64_t bottom = layout->bottom ? vm_number(vm, chunk + layout->bottom, 4)
                                     : size - vm_number(vm, chunk + layout->arguments, 4);
    uint64_t top = chunk + layout->stack + WORD * vm_number(vm, chunk + layout->sp, 4);
    uint64_t end = chunk + layout->stack + WORD * bottom;
    if (bottom > size)
        return SIGWALK_STOP_FROZEN_FRAMES;
    struct java_frame frame;
    frame.sp = top;
    int result = SIGWALK_CONTINUE;
    /* Below each frame's `top` lie its pc and fp. */
    while (result == SIGWALK_CONTINUE && top < slot_of(end, -2)) {
        move_to(&frame, cpu_strip_return_address(vm_word(vm, top - WORD)), frame.sp, 0, FROM_JAVA);
        result = in_interpreter(vm, frame.pc) ? step_frozen_interpreted(vm, &frame, &top, end)
                                              : step_frozen_compiled(vm, &frame, &top);
    }
    return result == SIGWALK_CONTINUE || result == SIGWALK_STOP_DEPTH_LIMIT
               ? result
               : SIGWALK_STOP_FROZEN_FRAMES;
}

/* A chunk that a collector has moved is still a true copy, until its memory is reused: and then it
 * is no longer a chunk of this continuation. */
static int emit_chunks(const struct vm *vm, uint64_t continuation)
{
    struct chunk_layout layout;
    if (!read_chunk_layout(vm, continuation, &layout))
        return SIGWALK_STOP_FROZEN_FRAMES;
    int result = SIGWALK_CONTINUE;
    for (uint64_t chunk = object_reference(vm, continuation, layout.tail);
         chunk && result == SIGWALK_CONTINUE; chunk = object_reference(vm, chunk, layout.parent)) {
        if (!vm_spend(vm, 16) || object_class(vm, chunk) != layout.klass ||
            !object_is(vm, object_reference(vm, chunk, layout.owner), continuation))
            return SIGWALK_STOP_FROZEN_FRAMES;
        result = emit_chunk(vm, &layout, chunk);
    }
    return result;
}

/* The chunks then gain copies of the frames just walked. From JDK 24 the VM also freezes a thread
 * that blocks on a monitor, and shows it by moving the anchor up to the entry. */
static bool is_being_frozen(const struct vm *vm, uint64_t sp)
{
    const struct vm_layout *layout = vm->layout;
    uint64_t anchor = thread_find(vm, sp) + layout->thread_anchor.offset;
    return vm->state->yielding || vm_field(vm, anchor, layout->anchor_sp) >= sp;
}

int step_return_barrier(const struct vm *vm, const struct blob *blob, struct java_frame *frame)
{
    static const struct sigwalk_name enter = {sizeof enter, "jdk.internal.vm.Continuation",
                                              "enterSpecial", "(Ljdk/internal/vm/Continuation;ZZ)V",
                                              "Continuation.java"};
    uint64_t entry = is_being_frozen(vm, frame->sp) ? 0 : find_entry(vm, blob, frame);
    if (entry < frame->sp)
        return SIGWALK_STOP_FROZEN_FRAMES;
    int result = emit_chunks(vm, vm_word(vm, entry + ENTRY_CONTINUATION));
    if (result != SIGWALK_CONTINUE)
        return result;

    struct sigwalk_frame found = unnamed(frame, SIGWALK_FRAME_OPTIMIZED);
    found.name = sigwalk_name_intern(&enter);
    result = emit(vm, &found);
    uint64_t size = vm->layout->entry_size ? vm->layout->entry_size : USUAL_ENTRY_SIZE;
    return result == SIGWALK_CONTINUE
               ? leave_frame(vm, frame, slot_of(entry + size, FRAME_TOP_SLOT), FROM_JAVA)
               : result;
}
