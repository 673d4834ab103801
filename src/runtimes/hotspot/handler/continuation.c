/* Virtual threads. After a yield the VM thaws only the youngest frames. The last of them returns to
 * a barrier, and the older ones stay frozen in a list of StackChunk objects. */
#include "runtimes/hotspot/handler/anchor.h"
#include "runtimes/hotspot/handler/call_site.h"
#include "runtimes/hotspot/handler/nmethod.h"
#include "runtimes/hotspot/handler/object.h"

/* A ContinuationEntry is the body of enterSpecial's frame, which lies between the virtual thread's
 * frames and its carrier's. The VM does not describe it. */
enum { ENTRY_PARENT = 8, ENTRY_CONTINUATION = 16, USUAL_ENTRY_SIZE = 64 };

/* Offsets in bytes. Early builds of JDK 21 give the bottom as a count of arguments. */
struct chunk_layout {
    uint64_t klass;
    uint32_t tail; /* in the Continuation */
    uint32_t parent, owner, size, sp, bottom, arguments, stack;
    uint64_t collections; /* as they stood when the walk of the chunks began */
};

static uint64_t collections_begun(const struct vm *vm)
{
    return vm_field(vm, vm_word(vm, vm->layout->heap), vm->layout->heap_collections);
}

/* A thread in native code runs on through a pause, in which the collector may slide an old chunk of
 * this very continuation to where a pointer now leads. */
static bool heap_was_still(const struct vm *vm, const struct chunk_layout *layout)
{
    return !vm_field(vm, vm_word(vm, vm->layout->heap), vm->layout->heap_in_pause) &&
           collections_begun(vm) == layout->collections;
}

static bool read_chunk_layout(const struct vm *vm, uint64_t continuation, struct chunk_layout *out)
{
    out->collections = collections_begun(vm);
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

/* Where a JavaThread keeps its innermost entry. The VM does not say, but the barrier starts by
 * loading it, and no stub before the barrier reads the thread. */
__attribute__((noinline)) static uint32_t read_entry_offset(const struct vm *vm,
                                                            const struct blob *blob)
{
    enum { MAX_INSTRUCTIONS = 256 };
    uint64_t pc = blob_place(vm, blob, vm->layout->blob_code, blob->start);
    uint8_t code[MAX_INSTRUCTION_SIZE];
    struct instruction instruction;
    for (unsigned i = 0; i < MAX_INSTRUCTIONS && sigwalk_read(vm->walk, pc, code, sizeof code);
         i++) {
        cpu_decode_instruction(code, pc, &instruction);
        for (unsigned j = 0; j < instruction.effect_count; j++) {
            const struct effect *effect = &instruction.effects[j];
            if (effect->kind == EFFECT_LOAD && effect->base == vm->layout->cpu.thread)
                return (uint32_t)effect->value;
        }
        pc += instruction.size;
    }
    return 0;
}

/* The first entry at or above `sp`, or 0. */
static uint64_t find_entry(const struct vm *vm, const struct blob *blob, uint64_t sp)
{
    static _Atomic uint32_t known_offset;
    uint32_t offset = vm->caches ? GET(known_offset) : 0;
    if (!offset)
        offset = read_entry_offset(vm, blob);
    if (vm->caches)
        SET(known_offset, offset);
    uint64_t thread = thread_find(vm, sp);
    uint64_t entry = thread && offset ? vm_word(vm, thread + offset) : 0;
    while (entry && entry < sp && vm_spend(vm, 64))
        entry = vm_word(vm, entry + ENTRY_PARENT);
    return entry < sp ? 0 : entry;
}

/* In a chunk, an interpreted frame's fp and slots hold distances in words. Returns the frame's top
 * in `top`, and the caller's own sp in frame->sp. */
static int step_frozen_interpreted(const struct vm *vm, struct java_frame *frame, uint64_t *top,
                                   uint64_t end, bool is_copy)
{
    uint64_t fp_slot = slot_of(*top, -2), fp = slot_of(fp_slot, (int64_t)vm_word(vm, fp_slot));
    if (fp < *top || fp >= end)
        return SIGWALK_STOP_FROZEN_FRAMES;
    frame->fp = fp;
    frame->sp = *top;
    int result = is_copy ? SIGWALK_CONTINUE : emit_interpreted(vm, frame);
    int64_t locals = (int64_t)vm_word(vm, slot_of(fp, vm->layout->cpu.locals_slot));
    *top = slot_of(fp, locals) + WORD >= end ? end : slot_of(fp, FRAME_TOP_SLOT);
    frame->sp = slot_of(fp, (int64_t)vm_word(vm, slot_of(fp, SENDER_SP_SLOT)));
    return result;
}

static int step_frozen_compiled(const struct vm *vm, struct java_frame *frame, uint64_t *top,
                                bool is_copy)
{
    struct call_site site;
    struct blob blob;
    int result;
    if (frame->sp < *top)
        return SIGWALK_STOP_FROZEN_FRAMES;
    if (!is_copy && call_site_find(vm, frame->pc, false, &site)) {
        result = call_site_emit(vm, &site, frame);
        frame->sp += site.frame_size;
    } else if (blob_find(vm, frame->pc, &blob) && blob.frame_size &&
               (is_copy || blob.kind == BLOB_METHOD)) {
        nmethod_restore_pc(vm, &blob, frame);
        result = is_copy ? SIGWALK_CONTINUE : nmethod_emit_call(vm, &blob, frame);
        frame->sp += blob.frame_size;
    } else {
        return SIGWALK_STOP_FROZEN_FRAMES;
    }
    *top = frame->sp;
    return result;
}

/* A freeze puts copies of the frames just walked on top of the frozen ones. It moves the chunk's
 * sp last, so the copies are there all or none, and their first is at a call that no older frame
 * can be at. */
struct freeze {
    enum { NOT_FREEZING, MAY_HAVE_COPIED, HAS_COPIED } stage;
    uint32_t copies_left;
};

/* From JDK 24 the VM also freezes a thread that blocks on a monitor. Each freeze ends by moving
 * the anchor up to the entry. */
static struct freeze freeze_under_way(const struct vm *vm, uint64_t sp)
{
    uint64_t anchor = thread_find(vm, sp) + vm->layout->thread_anchor.offset;
    if (vm->state->yielding)
        return (struct freeze){MAY_HAVE_COPIED, 0};
    bool has_moved = vm_field(vm, anchor, vm->layout->anchor_sp) >= sp;
    return (struct freeze){has_moved ? HAS_COPIED : NOT_FREEZING, 0};
}

/* Is given the pc of the youngest frozen frame. False if the copies cannot be told apart. */
static bool count_copies(const struct vm *vm, uint64_t pc, struct freeze *freeze)
{
    if (freeze->stage != NOT_FREEZING && pc == vm->state->top_pc)
        freeze->copies_left = vm->state->frame_count - 1; /* the barrier is no frame */
    else if (freeze->stage == HAS_COPIED)
        return false;
    freeze->stage = NOT_FREEZING;
    return true;
}

static int emit_chunk(const struct vm *vm, const struct chunk_layout *layout, uint64_t chunk,
                      struct freeze *freeze)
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
        if (!count_copies(vm, frame.pc, freeze) || !vm_spend(vm, 1) || !heap_was_still(vm, layout))
            return SIGWALK_STOP_FROZEN_FRAMES;
        bool is_copy = freeze->copies_left > 0;
        freeze->copies_left -= is_copy;
        result = in_interpreter(vm, frame.pc)
                     ? step_frozen_interpreted(vm, &frame, &top, end, is_copy)
                     : step_frozen_compiled(vm, &frame, &top, is_copy);
    }
    return result == SIGWALK_CONTINUE || result == SIGWALK_STOP_DEPTH_LIMIT
               ? result
               : SIGWALK_STOP_FROZEN_FRAMES;
}

/* A chunk that a collector has moved is still a true copy, until its memory is reused: and then it
 * is no longer a chunk of this continuation. */
static int emit_chunks(const struct vm *vm, uint64_t continuation, struct freeze freeze)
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
        result = emit_chunk(vm, &layout, chunk, &freeze);
    }
    bool is_doubtful = freeze.copies_left || !heap_was_still(vm, &layout);
    return result == SIGWALK_CONTINUE && is_doubtful ? SIGWALK_STOP_FROZEN_FRAMES : result;
}

static int leave_entry(const struct vm *vm, struct java_frame *frame, uint64_t entry)
{
    static const struct sigwalk_name enter = {sizeof enter, "jdk.internal.vm.Continuation",
                                              "enterSpecial", "(Ljdk/internal/vm/Continuation;ZZ)V",
                                              "Continuation.java"};
    struct sigwalk_frame found = unnamed(frame, SIGWALK_FRAME_OPTIMIZED);
    found.name = sigwalk_name_intern(&enter);
    int result = emit(vm, &found);
    uint64_t size = vm->layout->entry_size ? vm->layout->entry_size : USUAL_ENTRY_SIZE;
    return result == SIGWALK_CONTINUE
               ? leave_frame(vm, frame, slot_of(entry + size, FRAME_TOP_SLOT), FROM_JAVA)
               : result;
}

/* A stub that is running is thawing frames, which are neither all on the stack nor all in the heap.
 * As the VM does, we then take the stub to stand on the entry. */
int step_continuation_stub(const struct vm *vm, const struct blob *blob, struct java_frame *frame)
{
    bool is_running = frame->arrival == INTERRUPTED || frame->arrival == FROM_NATIVE;
    uint64_t entry = find_entry(vm, blob, frame->sp);
    uint64_t continuation = entry ? vm_word(vm, entry + ENTRY_CONTINUATION) : 0;
    int result = is_running ? emit_stub(vm, blob, frame)
                            : emit_chunks(vm, continuation, freeze_under_way(vm, frame->sp));
    if (result != SIGWALK_CONTINUE)
        return result;
    /* From JDK 24, a thread that wakes in a monitor is whole and anchored while JVMTI is told. */
    struct anchor anchor;
    if (frame->arrival == FROM_NATIVE && anchor_copy(vm, frame->sp, &anchor) == SIGWALK_CONTINUE &&
        anchor.sp < entry)
        return move_to(frame, anchor.pc, anchor.sp, anchor.fp, FROM_NATIVE);
    frame->flags = 0;
    return entry ? leave_entry(vm, frame, entry) : SIGWALK_STOP_FROZEN_FRAMES;
}
