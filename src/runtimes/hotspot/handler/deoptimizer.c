/* Deoptimisation replaces one compiled frame with several interpreted ones. Meanwhile the stack
 * holds neither, but the thread has a vframeArray that lists their methods and their caller. */
#include "runtimes/hotspot/handler/anchor.h"
#include "runtimes/hotspot/handler/method.h"

enum { MAX_FRAMES = 1024 };

static int emit_elements(const struct vm *vm, uint64_t array, const struct java_frame *frame)
{
    const struct vm_layout *layout = vm->layout;
    uint64_t count = vm_field(vm, array, layout->deopt_count);
    if (count == 0 || count > MAX_FRAMES)
        return SIGWALK_STOP_DEOPTIMIZING;
    /* The class ends with the first element, that of the innermost method. */
    uint64_t element = array + layout->deopt_size - layout->element_size;
    int result = SIGWALK_CONTINUE;
    for (; count > 0 && result == SIGWALK_CONTINUE; count--, element += layout->element_size) {
        struct sigwalk_frame found = {.pc = frame->pc, .kind = SIGWALK_FRAME_INTERPRETED};
        int32_t position = (int32_t)vm_field(vm, element, layout->element_bci);
        struct method method;
        if (!method_read(vm, vm_field(vm, element, layout->element_method), &method) ||
            !method_describe(vm, &method, position, &found))
            return SIGWALK_STOP_DEOPTIMIZING;
        result = emit(vm, &found);
    }
    return result;
}

/* The VM's `frame` starts with sp and pc. It has fp after two more words, or three from JDK 19. */
static int move_to_caller(const struct vm *vm, uint64_t array, struct java_frame *frame)
{
    uint64_t caller = array + vm->layout->deopt_caller.offset;
    uint64_t sp = vm_word(vm, caller), pc = vm_word(vm, slot_of(caller, 1));
    uint64_t fp = vm_word(vm, slot_of(caller, vm->layout->version >= 19 ? 5 : 4));
    if (sp < frame->sp || !in_code_cache(vm, pc))
        return SIGWALK_STOP_DEOPTIMIZING;
    /* The one native method that calls Java is a continuation's entry. The VM gives it as the
     * caller even when there are frozen frames between. */
    struct blob blob;
    if (blob_find(vm, pc, &blob) && blob.kind == BLOB_NATIVE_METHOD)
        return SIGWALK_STOP_FROZEN_FRAMES;
    return move_to(frame, pc, sp, fp, FROM_JAVA);
}

int step_deoptimizer(const struct vm *vm, const struct blob *blob, struct java_frame *frame)
{
    uint64_t array = vm_field(vm, thread_find(vm, frame->sp), vm->layout->thread_deopt);
    if (!array || vm->state->left_java) {
        int result = step_stub(vm, blob, frame);
        return result == SIGWALK_STOP_UNKNOWN_STUB_FRAME ? SIGWALK_STOP_DEOPTIMIZING : result;
    }
    int result = emit_stub(vm, blob, frame);
    if (result == SIGWALK_CONTINUE)
        result = emit_elements(vm, array, frame);
    return result == SIGWALK_CONTINUE ? move_to_caller(vm, array, frame) : result;
}
