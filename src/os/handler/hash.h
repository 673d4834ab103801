#ifndef OS_HANDLER_HASH_H
#define OS_HANDLER_HASH_H

#include <stdint.h>

static inline uint64_t hash_step(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

#endif
