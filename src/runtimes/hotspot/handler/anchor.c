#include "runtimes/hotspot/handler/anchor.h"

#include "runtimes/hotspot/handler/method.h"

static bool frame_agrees(const struct vm *vm, const struct anchor *anchor, const struct blob *blob,
                         uint64_t stack_end)
{
    uint64_t top = anchor->sp + blob->frame_size;
    if (blob->kind == BLOB_INTERPRETER) {
        struct method method;
        top = slot_of(anchor->fp, FRAME_TOP_SLOT);
        if (anchor->fp % WORD || anchor->fp <= anchor->sp || anchor->fp >= stack_end ||
            !method_read(vm, vm_word(vm, slot_of(anchor->fp, METHOD_SLOT)), &method) ||
            !method_name(vm, &method))
            return false;
    }
    return top > anchor->sp && top <= stack_end &&
           in_code_cache(vm, cpu_strip_return_address(vm_word(vm, top - WORD)));
}

int anchor_copy(const struct vm *vm, uint64_t sp, struct anchor *anchor)
{
    const struct vm_layout *layout = vm->layout;
    uint64_t thread = thread_find(vm, sp);
    if (!thread)
        return SIGWALK_STOP_NO_RUNTIME_THREAD;
    uint64_t original =
        vm->state->left_java ? vm->state->next_anchor : thread + layout->thread_anchor.offset;
    anchor->sp = vm_field(vm, original, layout->anchor_sp);
    if (!anchor->sp)
        return SIGWALK_STOP_NO_ANCHOR;
    anchor->fp = vm_field(vm, original, layout->anchor_fp);
    anchor->pc = vm_field(vm, original, layout->anchor_pc);

    uint64_t stack_end = vm_field(vm, thread, layout->thread_stack_base);
    if (anchor->sp % WORD)
        return SIGWALK_STOP_ANCHOR_MISALIGNED;
    if (anchor->sp >= stack_end ||
        stack_end - anchor->sp > vm_field(vm, thread, layout->thread_stack_size))
        return SIGWALK_STOP_ANCHOR_OFF_STACK;
    if (anchor->sp < sp)
        return SIGWALK_STOP_ANCHOR_BELOW_CURSOR;

    /* The call to C left its return address just below the frame. */
    if (!anchor->pc)
        anchor->pc = vm_word(vm, anchor->sp - WORD);
    anchor->pc = cpu_strip_return_address(anchor->pc);
    struct blob blob;
    if (!blob_find(vm, anchor->pc, &blob))
        return SIGWALK_STOP_ANCHOR_BAD_PC;
    return frame_agrees(vm, anchor, &blob, stack_end) ? SIGWALK_CONTINUE
                                                      : SIGWALK_STOP_ANCHOR_BAD_FRAME;
}

bool anchor_adopt(const struct vm *vm, const struct blob *blob, struct java_frame *frame)
{
    struct anchor anchor;
    if (frame->arrival != FROM_NATIVE || anchor_copy(vm, frame->sp, &anchor) != SIGWALK_CONTINUE ||
        !blob_holds(blob, anchor.pc))
        return false;
    frame->sp = anchor.sp;
    frame->fp = anchor.fp;
    return true;
}
