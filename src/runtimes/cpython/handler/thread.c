#include "runtimes/cpython/handler/thread.h"

#include <stdatomic.h>

enum { REMEMBERED_THREADS = 4096, MAX_DESCRIPTOR_SIZE = 4096 };

/* Addresses, by thread id. They are only hints. */
static _Atomic uint64_t remembered[REMEMBERED_THREADS];

static _Atomic uint64_t *place_of_hint(const struct vm *vm)
{
    return &remembered[(uint32_t)sigwalk_walk_thread(vm->walk) % REMEMBERED_THREADS];
}

/* A pthread_t is the thread pointer on x86-64, and lies just below it on AArch64. The kernel's id
 * would not do alone: it is absent before 3.11, and may be out of date after a fork. */
static bool is_own(const struct vm *vm, const uint8_t *copy)
{
    const struct python_offsets *at = &vm->layout->at;
    uint64_t thread_pointer = sigwalk_walk_thread_pointer(vm->walk);
    if (thread_pointer)
        return thread_pointer - word_in(copy, at->thread.pthread) < MAX_DESCRIPTOR_SIZE;
    return at->thread.tid &&
           word_in(copy, at->thread.tid) == (uint64_t)sigwalk_walk_thread(vm->walk);
}

/* Sets `next` whoever owns it. */
static bool read_if_own(const struct vm *vm, uint64_t address, struct python_thread *thread,
                        uint64_t *next)
{
    const struct python_offsets *at = &vm->layout->at;
    uint8_t copy[MAX_THREAD_SIZE];
    *next = 0;
    if (!address || !sigwalk_read(vm->walk, address, copy, vm->layout->thread_size))
        return false;
    *next = word_in(copy, at->thread.next);
    *thread = (struct python_thread){.address = address, .top = word_in(copy, at->thread.top)};
    if (at->thread.free_data)
        thread->free_data =
            (struct sigwalk_range){word_in(copy, at->thread.free_data),
                                   word_in(copy, at->thread.free_data + sizeof(uint64_t))};
    return is_own(vm, copy);
}

static bool enter_next_interpreter(const struct vm *vm, struct thread_search *search)
{
    const struct python_offsets *at = &vm->layout->at;
    uint64_t interpreter = search->next_interpreter;
    return interpreter &&
           sigwalk_read_word(vm->walk, interpreter + at->interpreter.threads,
                             &search->next_thread) &&
           sigwalk_read_word(vm->walk, interpreter + at->interpreter.next,
                             &search->next_interpreter);
}

bool thread_find_next(const struct vm *vm, struct thread_search *search,
                      struct python_thread *thread)
{
    if (!search->has_begun &&
        !sigwalk_read_word(vm->walk, vm->layout->runtime + vm->layout->at.interpreters,
                           &search->next_interpreter))
        return false;
    search->has_begun = true;
    while (may_follow_link(vm) && (search->next_thread || enter_next_interpreter(vm, search)))
        if (read_if_own(vm, search->next_thread, thread, &search->next_thread))
            return true;
    return false;
}

bool thread_recall(const struct vm *vm, struct python_thread *thread)
{
    uint64_t next;
    return sigwalk_walk_is_live(vm->walk) &&
           read_if_own(vm, atomic_load_explicit(place_of_hint(vm), memory_order_relaxed), thread,
                       &next);
}

void thread_remember(const struct vm *vm, const struct python_thread *thread)
{
    if (sigwalk_walk_is_live(vm->walk))
        atomic_store_explicit(place_of_hint(vm), thread->address, memory_order_relaxed);
}
