/* The code that most samples run. The program evicts it between samples, and a CPU fetches
 * instructions almost one miss at a time. So it is kept together, and fetched all at once. */
#ifndef HOT_CODE_H
#define HOT_CODE_H

enum { CACHE_LINE = 64 };

#define HOT_IN_WALK __attribute__((section("sigwalk_walk")))
#define HOT_IN_DECODE __attribute__((section("sigwalk_decode"))) /* for a pc that is new */
#define HOT_IN_JAVA __attribute__((section("sigwalk_java")))

/* The same for small variables, which would else lie on many pages, between the large tables. */
#define HOT_DATA __attribute__((section("sigwalk_data")))

/* Into the second-level cache, which holds both code and data. The linker defines the bounds. */
#define PREFETCH_SECTION(section)                                                                  \
    do {                                                                                           \
        extern const char __start_##section[] __attribute__((visibility("hidden")));               \
        extern const char __stop_##section[] __attribute__((visibility("hidden")));                \
        for (const char *line = __start_##section; line < __stop_##section; line += CACHE_LINE)    \
            __builtin_prefetch(line, 0, 2);                                                        \
    } while (0)

#endif
