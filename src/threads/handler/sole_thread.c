#include "threads/handler/sole_thread.h"

#include "hot_code.h"

HOT_DATA static const atomic_uint *_Atomic libc_threads;
HOT_DATA static atomic_bool has_writer, is_ruled_out;

/* Threads that libc did not make are in the registry once they have been found. */
HOT_IN_WALK bool is_sole_thread(const struct registry *registry)
{
    const atomic_uint *count = libc_threads;
    return count && !is_ruled_out && registry_thread_count(registry) == 1 &&
           *count == 1U + has_writer;
}

void sole_thread_watch(const atomic_uint *libc_thread_count)
{
    libc_threads = libc_thread_count;
}

void sole_thread_rule_out(void)
{
    is_ruled_out = true;
}

void sole_thread_discount_writer(bool is_running)
{
    has_writer = is_running;
}
