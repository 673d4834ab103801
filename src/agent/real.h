/* The definitions that the wrappers stand in front of. */
#ifndef AGENT_REAL_H
#define AGENT_REAL_H

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

/* Defines real_NAME(), which gives what `lookup` found at its first call. */
#define DECLARE_REAL_FROM(name, lookup)                                                            \
    static __typeof__(name) *real_##name(void)                                                     \
    {                                                                                              \
        static void *_Atomic address;                                                              \
        if (!atomic_load_explicit(&address, memory_order_relaxed))                                 \
            atomic_store_explicit(&address, lookup, memory_order_relaxed);                         \
        return (__typeof__(name) *)atomic_load_explicit(&address, memory_order_relaxed);           \
    }

/* The next definition of NAME, for a function that no signal handler may call. */
#define DECLARE_LAZY_REAL(name) DECLARE_REAL_FROM(name, dlsym(RTLD_NEXT, #name))

/* dlsym is not signal-safe, so for any other function it is called at load; and on demand, because
 * another library's constructor may come first. */
#define DECLARE_REAL(name)                                                                         \
    DECLARE_REAL_FROM(name, dlsym(RTLD_NEXT, #name))                                               \
    __attribute__((constructor(101))) static void find_##name(void)                                \
    {                                                                                              \
        real_##name();                                                                             \
    }

/* Starts a wrapper whose C name is wrapped_NAME, for a function that libc's headers rename,
 * deprecate or declare with other arguments. */
#define WRAP_AS(type, name, parameters)                                                            \
    __attribute__((visibility("default"))) type wrapped_##name parameters __asm__(#name);          \
    type wrapped_##name parameters

/* Turns a negative errno into libc's -1. */
static inline long as_libc_result(long result)
{
    if (result >= 0 || result < -4095)
        return result;
    errno = (int)-result;
    return -1;
}

#endif
