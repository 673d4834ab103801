/* Hooks for the malloc family and for C++'s new and delete. */
#include "agent/agent.h"
#include "agent/hooks/heap.h"
#include "agent/hooks/hooks.h"
#include "sampler/calls.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

/* A return address in this section shows that one hooked function has jumped to another. */
#define HOOK static __attribute__((section("sigwalk_allocator_hooks")))
extern const char __start_sigwalk_allocator_hooks[] __attribute__((visibility("hidden")));
extern const char __stop_sigwalk_allocator_hooks[] __attribute__((visibility("hidden")));

#define CALLER ((uintptr_t)__builtin_return_address(0))

static inline __attribute__((always_inline)) void *count_in_lane(void *block, uint64_t size,
                                                                 uint32_t lane, uint64_t caller)
{
    if (!heap_passes(size, lane))
        heap_sample(block, size, lane, caller);
    return block;
}

/* malloc has lane 0, and the other hooks take the rest in turn. */
#define COUNTED(block, size) count_in_lane(block, size, 1 + __COUNTER__ % 15, CALLER)

static void release(const void *block)
{
    uint64_t id = heap_take(block);
    if (id)
        sampler_release_block(METRIC_NATIVEMEM, id);
}

static void end_resizing(const void *old, uint64_t id, bool is_gone)
{
    if (is_gone)
        sampler_release_block(METRIC_NATIVEMEM, id);
    else
        heap_put_back(old, id);
}

/* In each of these, a parameter that only passes through is a `word`. */
typedef uintptr_t word;

#define ALLOCATES(name, parameters, arguments, bytes)                                              \
    REAL(void *, name, parameters)                                                                 \
    HOOK void *hook_##name parameters                                                              \
    {                                                                                              \
        void *block = real_##name arguments;                                                       \
        return COUNTED(block, block ? (bytes) : 0);                                                \
    }

/* With a size of 0, it frees the block even if it returns NULL. */
#define RESIZES(name, parameters, arguments, bytes, is_empty)                                      \
    REAL(void *, name, parameters)                                                                 \
    HOOK void *hook_##name parameters                                                              \
    {                                                                                              \
        uint64_t id = heap_may_have(old) ? heap_take(old) : 0;                                     \
        void *block = real_##name arguments;                                                       \
        if (id)                                                                                    \
            end_resizing(old, id, block || (is_empty));                                            \
        return COUNTED(block, block ? (bytes) : 0);                                                \
    }

/* The usual path needs no frame. */
#define FREES(name, parameters, arguments)                                                         \
    REAL(void, name, parameters)                                                                   \
    static __attribute__((noinline, cold)) void release_and_##name parameters                      \
    {                                                                                              \
        release(block);                                                                            \
        real_##name arguments;                                                                     \
    }                                                                                              \
    HOOK void hook_##name parameters                                                               \
    {                                                                                              \
        if (heap_may_have(block))                                                                  \
            release_and_##name arguments;                                                          \
        else                                                                                       \
            real_##name arguments;                                                                 \
    }

#define ALLOCATES_1(name) ALLOCATES(name, (size_t size), (size), size)
#define ALLOCATES_2(name) ALLOCATES(name, (size_t size, word second), (size, second), size)
#define ALLOCATES_3(name)                                                                          \
    ALLOCATES(name, (size_t size, word second, word third), (size, second, third), size)
#define ALLOCATES_ALIGNED(name)                                                                    \
    ALLOCATES(name, (word alignment, size_t size), (alignment, size), size)
#define FREES_1(name) FREES(name, (void *block), (block))
#define FREES_2(name) FREES(name, (void *block, word second), (block, second))
#define FREES_3(name) FREES(name, (void *block, word second, word third), (block, second, third))

/* No allocator builds malloc on another hooked function, so its usual path can be a jump. */
REAL(void *, malloc, (size_t size))

HOOK __attribute__((noinline)) void *malloc_and_sample(size_t size, uint64_t caller)
{
    void *block = real_malloc(size);
    heap_sample(block, size, 0, caller);
    return block;
}

HOOK void *hook_malloc(size_t size)
{
    return heap_passes(size, 0) ? real_malloc(size) : malloc_and_sample(size, CALLER);
}

REAL(int, posix_memalign, (void **result, size_t alignment, size_t size))

HOOK int hook_posix_memalign(void **result, size_t alignment, size_t size)
{
    int error = real_posix_memalign(result, alignment, size);
    if (error == 0)
        COUNTED(*result, size);
    return error;
}

/* clang-format off */
ALLOCATES(calloc, (size_t count, size_t size), (count, size), count * size)
ALLOCATES(strdup, (const char *text), (text), strlen(block) + 1)
ALLOCATES(strndup, (const char *text, size_t most), (text, most), strlen(block) + 1)
RESIZES(realloc, (void *old, size_t size), (old, size), size, !size)
RESIZES(reallocarray, (void *old, size_t count, size_t size), (old, count, size), count * size,
        !count || !size)
RESIZES(rallocx, (void *old, size_t size, word flags), (old, size, flags), size, false)

/* Those with a usual shape, frees first. An operator has the name that the linker knows. */
#define EACH_OF_LIBC(X)                                                                            \
    X(FREES_1, free) X(FREES_2, free_sized) X(FREES_3, free_aligned_sized)                         \
    X(ALLOCATES_ALIGNED, aligned_alloc) X(ALLOCATES_ALIGNED, memalign)                             \
    X(ALLOCATES_1, valloc) X(ALLOCATES_1, pvalloc)

#define EACH_OF_REPLACEMENTS(X)                                                                    \
    X(FREES_1, cfree) X(FREES_2, dallocx) X(FREES_3, sdallocx)                                     \
    X(FREES_1, tc_free) X(FREES_1, mi_free)                                                        \
    X(FREES_1, _ZdlPv) X(FREES_2, _ZdlPvm) X(FREES_2, _ZdlPvRKSt9nothrow_t)                        \
    X(FREES_2, _ZdlPvSt11align_val_t) X(FREES_3, _ZdlPvmSt11align_val_t)                           \
    X(FREES_3, _ZdlPvSt11align_val_tRKSt9nothrow_t)                                                \
    X(FREES_1, _ZdaPv) X(FREES_2, _ZdaPvm) X(FREES_2, _ZdaPvRKSt9nothrow_t)                        \
    X(FREES_2, _ZdaPvSt11align_val_t) X(FREES_3, _ZdaPvmSt11align_val_t)                           \
    X(FREES_3, _ZdaPvSt11align_val_tRKSt9nothrow_t)                                                \
    X(ALLOCATES_2, mallocx)                                                                        \
    X(ALLOCATES_1, _Znwm) X(ALLOCATES_2, _ZnwmRKSt9nothrow_t)                                      \
    X(ALLOCATES_2, _ZnwmSt11align_val_t) X(ALLOCATES_3, _ZnwmSt11align_val_tRKSt9nothrow_t)        \
    X(ALLOCATES_1, _Znam) X(ALLOCATES_2, _ZnamRKSt9nothrow_t)                                      \
    X(ALLOCATES_2, _ZnamSt11align_val_t) X(ALLOCATES_3, _ZnamSt11align_val_tRKSt9nothrow_t)

#define DEFINE(shape, name) shape(name)
#define LIST(shape, name) HOOKED(name)

EACH_OF_LIBC(DEFINE)
EACH_OF_REPLACEMENTS(DEFINE)

static struct redirection of_libc[] = {
    EACH_OF_LIBC(LIST)
    HOOKED(realloc) HOOKED(reallocarray) HOOKED(calloc) HOOKED(posix_memalign) HOOKED(malloc)
};

/* Where these come from libc or the C++ library, they call malloc and free, and need no hook. */
static struct redirection of_replacements[] = {
    EACH_OF_REPLACEMENTS(LIST)
    HOOKED(rallocx) HOOKED(strdup) HOOKED(strndup)
};
/* clang-format on */

/* The module that defines malloc, unless that is libc. */
static struct dynamic replacement;

bool is_allocators_own_call(uint64_t return_address)
{
    uint64_t call = return_address - 1;
    bool is_own =
        dynamic_holds(&replacement, call) || (call >= (uintptr_t)__start_sigwalk_allocator_hooks &&
                                              call < (uintptr_t)__stop_sigwalk_allocator_hooks);
    for (size_t i = 0; i < COUNT_OF(of_libc); i++)
        is_own |= call - (uintptr_t)*of_libc[i].real < of_libc[i].size;
    return is_own;
}

bool hook_allocator(void)
{
    struct dynamic allocator;
    if (!find_definer("malloc", &allocator))
        return true;
    /* Its own calls pass through no slot, so even what libraries allocate would seem to leak. */
    if (dynamic_holds(&allocator, getauxval(AT_ENTRY))) {
        agent_warn("%s has its allocator linked in, where it cannot be hooked, so nativemem shows "
                   "only its calls of mmap: link the allocator as a shared library",
                   program_invocation_short_name);
        return true;
    }
    if (!is_libc(&allocator))
        replacement = allocator;
    return (!replacement.end || redirect(of_replacements, COUNT_OF(of_replacements), &allocator)) &&
           redirect(of_libc, COUNT_OF(of_libc), &allocator);
}

void unhook_allocator(void)
{
    undo_redirections(of_libc, COUNT_OF(of_libc));
    undo_redirections(of_replacements, COUNT_OF(of_replacements));
}
