/* The definitions that the wrappers stand in front of. */
#ifndef AGENT_REAL_H
#define AGENT_REAL_H

#include <dlfcn.h>
#include <stdatomic.h>

/* Defines real_NAME(), which gives the next definition of NAME. dlsym is not signal-safe, so it is
 * called at load; and on demand, because another library's constructor may come first. */
#define DECLARE_REAL(name)                                                                         \
    static __typeof__(name) *real_##name(void)                                                     \
    {                                                                                              \
        static void *_Atomic address;                                                              \
        if (!atomic_load_explicit(&address, memory_order_relaxed))                                 \
            atomic_store_explicit(&address, dlsym(RTLD_NEXT, #name), memory_order_relaxed);        \
        return (__typeof__(name) *)atomic_load_explicit(&address, memory_order_relaxed);           \
    }                                                                                              \
    __attribute__((constructor(101))) static void find_##name(void)                                \
    {                                                                                              \
        real_##name();                                                                             \
    }

#endif
