/* System calls that leave errno alone, and that no other library can wrap. */
#ifndef OS_HANDLER_KERNEL_H
#define OS_HANDLER_KERNEL_H

#include "cpu.h"

#include <limits.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)
#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)

enum { FUTEX_WAKE_SHARED = 1, FUTEX_WAIT_SHARED = 0 };
enum { FUTEX_WAKE_IN_PROCESS = 129, FUTEX_WAIT_UNTIL_IN_PROCESS = 137 };

/* The same on every CPU, and missing from older headers. */
enum { CLOSE_RANGE_CALL = 436 };

/* Returns a negative errno on failure. */
static inline long kernel_call(long number, long a, long b, long c, long d)
{
    return cpu_syscall(number, a, b, c, d, 0, 0);
}

static inline uint64_t nanoseconds_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

/* 0 for the clock of a thread that has ended. */
static inline uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    kernel_call(SYS_clock_gettime, clock, (long)&now, 0, 0);
    return nanoseconds_of(now);
}

static inline uint64_t least_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t most_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline void sleep_for(uint64_t ns)
{
    struct timespec span = timespec_of(ns);
    kernel_call(SYS_nanosleep, (long)&span, 0, 0, 0);
}

/* What pthread_getcpuclockid gives, for a thread known only by its id. */
static inline clockid_t thread_clock(int32_t tid)
{
    return (clockid_t)(~(uint32_t)tid << 3 | 6);
}

static inline void wake_waiters(void *word)
{
    kernel_call(SYS_futex, (long)word, FUTEX_WAKE_IN_PROCESS, INT_MAX, 0);
}

/* These two are for a word in memory that processes share. */
static inline void wake_shared_waiters(void *word)
{
    kernel_call(SYS_futex, (long)word, FUTEX_WAKE_SHARED, INT_MAX, 0);
}

static inline void wait_on_shared(void *word, unsigned expected, uint64_t timeout_ns)
{
    struct timespec timeout = timespec_of(timeout_ns);
    kernel_call(SYS_futex, (long)word, FUTEX_WAIT_SHARED, expected, (long)&timeout);
}

/* Gives pages to the range at once, for a third of what faults on each of them would cost. */
static inline void populate_memory(const void *start, size_t size)
{
    enum { POPULATE_WRITE = 23 }; /* from Linux 5.14 */
    kernel_call(SYS_madvise, (long)start, (long)size, POPULATE_WRITE, 0);
}

static inline uint64_t signal_bit(int signo)
{
    return UINT64_C(1) << ((signo - 1) & 63);
}

/* Only the first word of a set is in use, and some runtimes pass no more than that. */
static inline uint64_t mask_of(const sigset_t *set)
{
    uint64_t mask;
    __builtin_memcpy(&mask, set, sizeof mask);
    return mask;
}

static inline void set_mask(sigset_t *set, uint64_t mask)
{
    __builtin_memcpy(set, &mask, sizeof mask);
}

/* Returns the mask as it was. */
static inline uint64_t change_signal_mask(int how, uint64_t mask)
{
    uint64_t before = 0;
    kernel_call(SYS_rt_sigprocmask, how, (long)&mask, (long)&before, sizeof mask);
    return before;
}

#endif
