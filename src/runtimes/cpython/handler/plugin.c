#include "runtimes/cpython/handler/plugin.h"

#include "runtimes/cpython/handler/detect.h"
#include "runtimes/cpython/handler/pairing.h"

_Static_assert(sizeof(struct walk_state) <= SIGWALK_RUNTIME_STATE_SIZE, "the state must fit");

int cpython_after_native(void *unused, struct sigwalk_walk *walk,
                         const struct sigwalk_native_frame *native)
{
    (void)unused;
    uint32_t module = native->frame->module;
    struct vm vm = {layout_of_module(module), walk, sigwalk_walk_state(walk)};
    struct walk_state *state = vm.state;
    if (state->is_counting) {
        state->eval_frames += module == state->module;
        return SIGWALK_CONTINUE;
    }
    bool is_first = !state->module;
    if (is_first)
        state->module = module;
    /* One walk follows one libpython. */
    if (!vm.layout || module != state->module || !native->stack_high)
        return keep_as_unpaired(&vm, native);
    return vm.layout->minor <= 10 ? pair_by_count(&vm, native, is_first)
                                  : pair_by_address(&vm, native, is_first);
}
