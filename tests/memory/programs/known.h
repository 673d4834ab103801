/* For programs that know their own figures. Each prints lines of "METRIC FUNCTION AMOUNT". */
#ifndef KNOWN_H
#define KNOWN_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define SITE __attribute__((noinline)) static
#define MB (UINT64_C(1) << 20)

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

/* Keeps the compiler from removing an allocation, or from making its call a jump. */
static inline void *kept(void *block)
{
    static void *volatile last;
    last = block;
    return last;
}

static inline void expect(const char *metric, const char *function, uint64_t amount)
{
    printf("%s %s %llu\n", metric, function, (unsigned long long)amount);
    fflush(stdout);
}

#define EXPECT_BYTES(allocated, live)                                                              \
    (expect("nativemem", __func__, allocated), expect("nativelive", __func__, live))

#endif
