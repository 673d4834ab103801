/* How much of each thread's own stack is known to be mapped, for walks that are given no bounds.
 *
 * The first thread's stack ends at the auxiliary vector's data. glibc and musl keep any other
 * thread's descriptor at the end of its stack. Pages below the end are probed once each, and stay
 * mapped for as long as the thread lives. */
#include "walk/memory/memory.h"
#include "walk/walker.h"

#include <stdatomic.h>
#include <sys/syscall.h>

enum { SLOTS = 1024, PROBES_PER_WALK = 64, MAX_REACH = 64 << 20, MAX_PAGES = 1 << 18 };

/* A slot is one word, so that it is never torn: the thread's identity, these flags, and the count
 * of pages. */
enum { FIRST_THREAD = MAX_PAGES, FLOOR_FOUND = MAX_PAGES << 1, IDENTITY_SHIFT = 20 };

static _Atomic uint64_t slots[SLOTS];

bool is_first_thread(void)
{
    return cpu_syscall(SYS_gettid, 0, 0, 0, 0, 0, 0) == cpu_syscall(SYS_getpid, 0, 0, 0, 0, 0, 0);
}

static uint64_t known_start(uint64_t state, uint64_t end)
{
    return (end & -(uint64_t)MEMORY_PAGE) - state % MAX_PAGES * MEMORY_PAGE;
}

static uint64_t probe_down(uint64_t state, uint64_t end, uint64_t sp)
{
    for (unsigned count = 0; count < PROBES_PER_WALK && sp < known_start(state, end); count++) {
        if (state % MAX_PAGES == MAX_PAGES - 1 || !cpu_is_readable(known_start(state + 1, end)))
            return state | FLOOR_FOUND;
        state++;
    }
    return state;
}

uint64_t own_stack_end(uint64_t sp, uint64_t self, int32_t tid)
{
    if (tid <= 0)
        return 0;
    uint64_t identity = (self / MEMORY_PAGE << 22 | (uint64_t)tid) << IDENTITY_SHIFT;
    _Atomic uint64_t *slot = &slots[tid % SLOTS];
    uint64_t stored = atomic_load_explicit(slot, memory_order_relaxed), state = stored;
    if ((state ^ identity) >> IDENTITY_SHIFT)
        state = identity | (is_first_thread() ? FIRST_THREAD : 0);
    uint64_t end = state & FIRST_THREAD ? process_start()->first_stack_end : self;
    if (!(state & FLOOR_FOUND) && known_start(state, end) - sp < MAX_REACH)
        state = probe_down(state, end, sp);
    if (state != stored)
        atomic_store_explicit(slot, state, memory_order_relaxed);
    return sp >= known_start(state, end) && sp < end ? end : 0;
}
