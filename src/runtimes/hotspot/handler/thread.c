/* Finds a JavaThread by its kernel id. The VM's thread register is no use outside Java code. */
#include "runtimes/hotspot/handler/anchor.h"

static bool has_id(const struct vm *vm, uint64_t thread, int32_t tid)
{
    uint64_t os_thread = vm_field(vm, thread, vm->layout->thread_os);
    return os_thread && (int32_t)vm_field(vm, os_thread, vm->layout->os_thread_id) == tid;
}

static bool owns_stack(const struct vm *vm, uint64_t thread, uint64_t sp)
{
    return vm_field(vm, thread, vm->layout->thread_stack_base) - sp <=
           vm_field(vm, thread, vm->layout->thread_stack_size);
}

/* The list may be freed meanwhile, which makes the search fail or wander until its budget ends. */
static uint64_t search(const struct vm *vm, int32_t tid)
{
    enum { MAX_THREADS = 1 << 16 };
    const struct vm_layout *layout = vm->layout;
    uint64_t list = vm_word(vm, layout->thread_list);
    bool linked = layout->thread_next.size;
    uint64_t count = linked ? MAX_THREADS : vm_field(vm, list, layout->list_length);
    uint64_t array = vm_field(vm, list, layout->list_data), thread = list;
    for (unsigned i = 0; i < count && i < MAX_THREADS && vm_spend(vm, 2); i++) {
        if (!linked)
            thread = vm_word(vm, slot_of(array, i));
        if (!thread || has_id(vm, thread, tid))
            return thread;
        thread = vm_field(vm, thread, layout->thread_next);
    }
    return 0;
}

uint64_t thread_find(const struct vm *vm, uint64_t sp)
{
    struct walk_state *state = vm->state;
    if (state->sought_thread)
        return state->thread;
    state->sought_thread = true;
    int32_t tid = sigwalk_walk_thread(vm->walk);
    _Atomic uint64_t *hint = vm->caches ? &vm->caches->threads[(uint32_t)tid % THREAD_COUNT] : NULL;
    state->thread = hint ? GET(*hint) : 0;
    if (!has_id(vm, state->thread, tid) || !owns_stack(vm, state->thread, sp)) {
        state->thread = search(vm, tid);
        if (hint && state->thread)
            SET(*hint, state->thread);
    }
    return state->thread;
}
