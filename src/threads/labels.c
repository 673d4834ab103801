#include "threads/handler/label_table.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

/* A new thread can get the pthread_t of an old one, so labels must go when their thread does. */
static pthread_key_t key;
static bool has_key;

static void release(void *set)
{
    label_set_release(set);
}

/* Made at load, as a later pthread_once could wait or make a system call. */
__attribute__((constructor(101))) static void create_key(void)
{
    has_key = pthread_key_create(&key, release) == 0;
}

static struct label_set *claim_own_set(void)
{
    struct label_set *set = has_key ? label_set_claim((uintptr_t)pthread_self()) : NULL;
    if (set && pthread_setspecific(key, set) != 0) {
        label_set_release(set);
        return NULL;
    }
    return set;
}

static uint32_t bit_of_key(const struct label_set *set, uint32_t live, const char *name)
{
    for (; live; live &= live - 1)
        if (strcmp(set->labels[__builtin_ctz(live)].key, name) == 0)
            return live & -live;
    return 0;
}

int sigwalk_label_set(const char *name, const char *value)
{
    if (!name || !*name)
        return -EINVAL;
    size_t name_size = strlen(name) + 1, value_size = value ? strlen(value) + 1 : 0;
    if (name_size > SIGWALK_LABEL_KEY_SIZE || value_size > SIGWALK_LABEL_VALUE_SIZE)
        return -E2BIG;
    struct label_set *set = has_key ? pthread_getspecific(key) : NULL;
    if (!set && !value)
        return 0;
    if (!set && !(set = claim_own_set()))
        return -ENOSPC;

    uint32_t live = atomic_load_explicit(&set->live, memory_order_relaxed);
    uint32_t kept = live & ~bit_of_key(set, live, name);
    if (value) {
        if (__builtin_popcount(kept) == SIGWALK_MAX_LABELS)
            return -ENOSPC;
        int spare = __builtin_ctz(~live);
        memcpy(set->labels[spare].key, name, name_size);
        memcpy(set->labels[spare].value, value, value_size);
        kept |= 1U << spare;
    }
    atomic_store_explicit(&set->live, kept, memory_order_release);
    return 0;
}
