#include "options/event_types.h"

#include "os/perf_abi.h"

#include <stddef.h>
#include <strings.h>

/* The handler's own cycles count too, so a shorter period than the least would starve the host. */
static const struct event_type types[] = {
    {"cpu", TRIGGER_TIMER, 0, 0, 0, 0},
    {"signals", TRIGGER_WRITER, 0, 0, 0, 0},
    {"task-clock", TRIGGER_PERF, PERF_SOFTWARE, PERF_TASK_CLOCK, 0, 0},
    {"page-faults", TRIGGER_PERF, PERF_SOFTWARE, PERF_PAGE_FAULTS, 100, 1},
    {"context-switches", TRIGGER_PERF, PERF_SOFTWARE, PERF_CONTEXT_SWITCHES, 1, 1},
    {"cycles", TRIGGER_PERF, PERF_HARDWARE, PERF_CYCLES, 10000000, 100000},
    {"instructions", TRIGGER_PERF, PERF_HARDWARE, PERF_INSTRUCTIONS, 10000000, 100000},
    {"cache-misses", TRIGGER_PERF, PERF_HARDWARE, PERF_CACHE_MISSES, 10000, 1000},
    {"branch-misses", TRIGGER_PERF, PERF_HARDWARE, PERF_BRANCH_MISSES, 10000, 1000},
};

const char event_type_names[] = "cpu, wall, nativemem, alloc, live, lock, nativelock, task-clock, "
                                "page-faults, context-switches, cycles, "
                                "instructions, cache-misses, branch-misses, signals";

/* From perf and async-profiler. */
static const char *const aliases[][2] = {
    {"itimer", "cpu"},         {"ctimer", "cpu"},          {"cpu-clock", "task-clock"},
    {"faults", "page-faults"}, {"cs", "context-switches"}, {"cpu-cycles", "cycles"},
};

const struct event_type *event_type_named(const char *name)
{
    for (size_t i = 0; i < sizeof aliases / sizeof aliases[0]; i++)
        if (strcasecmp(name, aliases[i][0]) == 0)
            name = aliases[i][1];
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++)
        if (strcasecmp(name, types[i].name) == 0)
            return &types[i];
    return NULL;
}
