/* Before 3.11, each eval frame runs one Python frame. The youngest may not have linked its own yet,
 * or may have unlinked it, so the two kinds are counted from the root. */
#include "runtimes/cpython/handler/frame.h"
#include "runtimes/cpython/handler/pairing.h"
#include "runtimes/cpython/handler/thread.h"

/* The top is 0 if the thread runs no Python frame. */
static bool find_top(const struct vm *vm)
{
    struct python_thread thread;
    bool is_known = false;
    if (thread_recall(vm, &thread) && thread.top) {
        vm->state->top = thread.top;
        return true;
    }
    for (struct thread_search search = {0};
         !vm->state->top && thread_find_next(vm, &search, &thread); is_known = true) {
        vm->state->top = thread.top;
        thread_remember(vm, &thread);
    }
    return is_known;
}

/* Counts no further than `most`. */
static uint32_t count_python_frames(const struct vm *vm, uint32_t most)
{
    struct python_frame frame = {.previous = vm->state->top};
    uint32_t count = 0;
    while (count < most && frame.previous && frame_read(vm, frame.previous, &frame))
        count++;
    return count;
}

/* Whether the first eval frame runs the top Python frame. The counts differ by more under
 * greenlets, and while an exception is thrown into a chain of generators. */
static bool first_is_linked(const struct vm *vm, const struct sigwalk_native_frame *native)
{
    struct walk_state ahead = {0};
    vm->state->is_counting = true;
    enum sigwalk_reason stop = sigwalk_look_ahead(vm->walk, &ahead, sizeof ahead);
    vm->state->is_counting = false;
    if (stop != SIGWALK_STOP_ROOT) {
        vm->state->is_unsure = native->frame->flags & SIGWALK_FRAME_INTERRUPTED;
        return true;
    }
    uint32_t callers = ahead.eval_frames, count = count_python_frames(vm, callers + 2);
    vm->state->is_unsure = count != callers && count != callers + 1;
    return count != callers;
}

int pair_by_count(const struct vm *vm, const struct sigwalk_native_frame *native, bool is_first)
{
    struct walk_state *state = vm->state;
    if (is_first && !find_top(vm))
        return keep_as_unpaired(vm, native);
    if (is_first && !first_is_linked(vm, native))
        return SIGWALK_OMIT_FRAME;
    if (!state->top)
        return keep_as_unpaired(vm, native);
    struct python_frame frame;
    if (!frame_read(vm, state->top, &frame))
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    state->top = frame.previous;
    uint8_t flags = native->frame->flags | (state->is_unsure ? SIGWALK_FRAME_GUESSED : 0);
    return frames_emit(vm, &frame, 1, native->frame->pc, &flags);
}
