/* A run belongs to the eval frame that holds its marker. */
#include "runtimes/cpython/handler/pairing.h"
#include "runtimes/cpython/handler/run.h"
#include "runtimes/cpython/handler/thread.h"

static bool holds_marker(const struct sigwalk_native_frame *native, const struct run *run)
{
    return run->marker >= native->stack_low && run->marker < native->stack_high;
}

static void enter_thread(const struct vm *vm, const struct python_thread *thread, struct run *run)
{
    vm->state->top = thread->top;
    vm->state->free_data = thread->free_data;
    run_read(vm, thread->top, thread->free_data, run);
}

/* Of the thread's states, one in each interpreter, enters the one whose youngest run is next on the
 * stack. False if the thread has none. */
static bool search_threads(const struct vm *vm, const struct sigwalk_native_frame *native,
                           struct run *run)
{
    struct python_thread thread, best = {0};
    uint64_t best_distance = UINT64_MAX;
    for (struct thread_search search = {0}; thread_find_next(vm, &search, &thread);) {
        enter_thread(vm, &thread, run);
        if (holds_marker(native, run)) {
            thread_remember(vm, &thread);
            return true;
        }
        uint64_t distance = run->marker ? run->marker - native->stack_low : UINT64_MAX;
        if (!best.address || distance < best_distance || (run->is_broken && !run->marker)) {
            best = thread;
            best_distance = distance;
        }
    }
    enter_thread(vm, &best, run);
    return best.address;
}

/* Reads the run that is next on the stack. */
static bool find_run(const struct vm *vm, const struct sigwalk_native_frame *native, bool is_first,
                     struct run *run)
{
    struct python_thread thread;
    if (!is_first) {
        run_read(vm, vm->state->top, vm->state->free_data, run);
        if (run->marker || run->is_broken)
            return true;
    } else if (thread_recall(vm, &thread)) {
        enter_thread(vm, &thread, run);
        if (holds_marker(native, run))
            return true;
    }
    return search_threads(vm, native, run);
}

int pair_by_address(const struct vm *vm, const struct sigwalk_native_frame *native, bool is_first)
{
    struct run run;
    if (!find_run(vm, native, is_first, &run))
        return keep_as_unpaired(vm, native);
    if (holds_marker(native, &run)) {
        vm->state->top = run.next_top;
        return run.is_broken ? keep_as_unpaired(vm, native) : run_emit(vm, &run, native->frame);
    }
    if (run.is_broken && !run.marker)
        return vm->state->links_followed < MAX_LINKS ? SIGWALK_STOP_BAD_RUNTIME_FRAME
                                                     : SIGWALK_STOP_WORK_LIMIT;
    /* The youngest may be in its prologue or epilogue, and run nothing. */
    return is_first ? SIGWALK_OMIT_FRAME : keep_as_unpaired(vm, native);
}
