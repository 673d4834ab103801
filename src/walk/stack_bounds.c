/* The whole extent of the calling thread's stack, found once, outside any signal handler. */
#include "walk/memory/memory.h"
#include "walk/walker.h"

#include <sys/resource.h>

enum { MAX_FIRST_STACK = 64 << 20 };

/* It grows on demand, and the kernel maps nothing else within the limit below it. */
static bool find_first_stack(struct walk_hints *hints)
{
    struct rlimit limit;
    uint64_t end = process_start()->first_stack_end, here = (uintptr_t)__builtin_frame_address(0);
    if (getrlimit(RLIMIT_STACK, &limit) != 0)
        return false;
    uint64_t size = (limit.rlim_cur < MAX_FIRST_STACK ? limit.rlim_cur : MAX_FIRST_STACK) / 2;
    if (end - here >= size)
        return false;
    hints->stack_low = end - size;
    hints->stack_high = end;
    return true;
}

/* Only libc knows where another thread's stack begins. One with no guard page runs into the mapping
 * below it, so probing would take in memory that can be unmapped later. */
void walk_find_own_stack(struct walk_hints *hints)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (find_first_stack(hints))
        return;
    if (!is_first_thread() && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    hints->stack_low = (uintptr_t)low;
    hints->stack_high = (uintptr_t)low + size;
}
