/* What can trigger a sample. */
#ifndef OPTIONS_EVENT_TYPES_H
#define OPTIONS_EVENT_TYPES_H

#include <stdbool.h>
#include <stdint.h>

enum event_trigger {
    TRIGGER_TIMER,
    TRIGGER_PERF,
    TRIGGER_WRITER /* the writer thread signals each running thread */
};

struct event_type {
    const char *name;
    enum event_trigger trigger;
    uint32_t perf_type;
    uint64_t perf_config;
    uint64_t default_period; /* 0: the event measures CPU time, and takes an interval */
    uint64_t least_period;
};

/* The event with this name or alias, in any case, or NULL. */
const struct event_type *event_type_named(const char *name);

extern const char event_type_names[];

#endif
