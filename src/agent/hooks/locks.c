/* Hooks for mutexes and read-write locks. Each tries the lock first, and times only a wait. */
#include "agent/agent.h"
#include "agent/hooks/hooks.h"
#include "os/handler/clock.h"
#include "sampler/calls.h"

#include <errno.h>

enum { THREAD_BUSY = 1 }; /* C11's thrd_busy, in glibc and musl */

/* For a lock that lies in no module, and so has no symbol. */
static struct sigwalk_frame mutex_leaf, rwlock_leaf;

static void count_wait(const void *lock, const struct sigwalk_frame *leaf, uint64_t start_ns)
{
    uint64_t waited_ns = read_time() - start_ns;
    struct called_event event = {.metric = METRIC_NATIVELOCK,
                                 .weight = sampler_weigh(METRIC_NATIVELOCK, waited_ns),
                                 .amount = waited_ns,
                                 .leaf = *leaf,
                                 .variable = (uintptr_t)lock};
    if (event.weight)
        sampler_record(&event);
}

/* libc may refuse a bad deadline even for a lock that is free, so then that is not tried first. */
static bool is_sound(clockid_t clock, const struct timespec *deadline)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && deadline &&
           (uint64_t)deadline->tv_nsec < NS_PER_SECOND;
}

#define WAITS(name, parameters, arguments, try, busy, may_try, leaf)                               \
    REAL(int, name, parameters)                                                                    \
    static __attribute__((noinline)) int wait_in_##name parameters                                 \
    {                                                                                              \
        uint64_t start_ns = read_time();                                                           \
        int result = real_##name arguments;                                                        \
        count_wait(lock, &(leaf), start_ns);                                                       \
        return result;                                                                             \
    }                                                                                              \
    static int hook_##name parameters                                                              \
    {                                                                                              \
        if (!(may_try))                                                                            \
            return real_##name arguments;                                                          \
        int result = real_##try(lock);                                                             \
        return result == (busy) ? wait_in_##name arguments : result;                               \
    }

#define WAITS_THREE_WAYS(kind, action, leaf)                                                       \
    REAL(int, kind##_try##action, (void *))                                                        \
    WAITS(kind##_##action, (void *lock), (lock), kind##_try##action, EBUSY, true, leaf)            \
    WAITS(kind##_timed##action, (void *lock, const struct timespec *deadline), (lock, deadline),   \
          kind##_try##action, EBUSY, is_sound(CLOCK_REALTIME, deadline), leaf)                     \
    WAITS(kind##_clock##action, (void *lock, clockid_t clock, const struct timespec *deadline),    \
          (lock, clock, deadline), kind##_try##action, EBUSY, is_sound(clock, deadline), leaf)

#define LIST_THREE_WAYS(kind, action)                                                              \
    FOUND(kind##_try##action)                                                                      \
    HOOKED(kind##_##action) HOOKED(kind##_timed##action) HOOKED(kind##_clock##action)

/* clang-format off */
WAITS_THREE_WAYS(pthread_mutex, lock, mutex_leaf)
WAITS_THREE_WAYS(pthread_rwlock, rdlock, rwlock_leaf)
WAITS_THREE_WAYS(pthread_rwlock, wrlock, rwlock_leaf)
REAL(int, mtx_trylock, (void *))
WAITS(mtx_lock, (void *lock), (lock), mtx_trylock, THREAD_BUSY, true, mutex_leaf)

static struct redirection functions[] = {
    LIST_THREE_WAYS(pthread_mutex, lock)
    LIST_THREE_WAYS(pthread_rwlock, rdlock)
    LIST_THREE_WAYS(pthread_rwlock, wrlock)
    FOUND(mtx_trylock) HOOKED(mtx_lock)
};
/* clang-format on */

bool hook_locks(void)
{
    struct dynamic locker, trier;
    if (find_definer("pthread_mutex_lock", &locker) &&
        find_definer("pthread_mutex_trylock", &trier) && locker.start != trier.start &&
        !is_libc(&locker)) {
        agent_warn("nativelock records nothing: %s replaces pthread_mutex_lock, and a hook would "
                   "bypass it",
                   *locker.path ? locker.path : program_invocation_short_name);
        return true;
    }
    mutex_leaf = sampler_named_leaf("pthread_mutex_t");
    rwlock_leaf = sampler_named_leaf("pthread_rwlock_t");
    return redirect(functions, COUNT_OF(functions), NULL);
}

void unhook_locks(void)
{
    undo_redirections(functions, COUNT_OF(functions));
}
