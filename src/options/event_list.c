#include "options/event_list.h"

#include "options/option_values.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define MILLISECOND UINT64_C(1000000)

enum { NAME_SIZE = 64, USUAL_BYTES = 512 << 10 };

/* The events that a call of the host's causes. */
static const struct called_event {
    const char *name;
    size_t period_offset;
    bool is_time;
} called_events[] = {
    {"nativemem", offsetof(struct options, nativemem_bytes), false},
    {"alloc", offsetof(struct options, alloc_bytes), false},
    {"lock", offsetof(struct options, lock_ns), true},
    {"nativelock", offsetof(struct options, nativelock_ns), true},
};

enum { CALLED_EVENT_COUNT = sizeof called_events / sizeof called_events[0] };

static uint64_t *period_of(struct options *options, const struct called_event *event)
{
    return (uint64_t *)((char *)options + event->period_offset);
}

static const struct called_event *called_event_named(const char *name)
{
    for (size_t i = 0; i < CALLED_EVENT_COUNT; i++)
        if (strcasecmp(name, called_events[i].name) == 0)
            return &called_events[i];
    return NULL;
}

bool is_event_name(const char *name)
{
    return called_event_named(name) || event_type_named(name) || strcasecmp(name, "live") == 0 ||
           strcasecmp(name, "wall") == 0;
}

static void take_name(const char **list, char name[NAME_SIZE])
{
    *list += strspn(*list, "," SPACES);
    size_t size = strcspn(*list, "," SPACES);
    snprintf(name, NAME_SIZE, "%.*s", (int)(size < NAME_SIZE ? size : NAME_SIZE - 1), *list);
    *list += size;
}

const struct event_type *event_list_next(const char **list)
{
    char name[NAME_SIZE];
    take_name(list, name);
    return event_type_named(name);
}

/* One event measures CPU time, so a later one takes its place. It stands first. */
static void add_signalling_event(struct options *options, const struct event_type *added)
{
    char counts[sizeof options->event / 2] = "", *end = counts;
    const char *list = options->event, *clock = "";
    for (const struct event_type *type; (type = event_list_next(&list));) {
        if (!type->default_period)
            clock = type->name;
        else if (type != added)
            end = stpcpy(stpcpy(end, ","), type->name);
    }
    if (added->default_period)
        stpcpy(stpcpy(end, ","), added->name);
    else
        clock = added->name;
    snprintf(options->event, sizeof options->event, "%s%s", clock, counts + !*clock);
}

static void turn_on(uint64_t *period)
{
    if (!*period)
        *period = USUAL_PERIOD;
}

bool event_list_add(struct options *options, const char *names, char error[OPTION_ERROR_SIZE])
{
    char name[NAME_SIZE];
    take_name(&names, name);
    do {
        if (called_event_named(name))
            turn_on(period_of(options, called_event_named(name)));
        else if (strcasecmp(name, "live") == 0)
            options->live = true;
        else if (strcasecmp(name, "wall") == 0)
            turn_on(&options->wall_ns);
        else if (event_type_named(name))
            add_signalling_event(options, event_type_named(name));
        else if (strchr(name, '='))
            return option_error(error,
                                "'%s' is not an event's name: give its period apart, as in "
                                "-e nativemem --nativemem 1m",
                                name);
        else
            return option_error(error, "unknown event '%.50s'; the events are %s", name,
                                event_type_names);
        take_name(&names, name);
    } while (*name);
    return true;
}

/* The one called event of a recording that has no other event, or NULL. */
static const struct called_event *sole_called_event(struct options *options, size_t *count)
{
    const struct called_event *found = NULL;
    *count = 0;
    for (size_t i = 0; i < CALLED_EVENT_COUNT; i++) {
        if (*period_of(options, &called_events[i])) {
            found = &called_events[i];
            ++*count;
        }
    }
    return *count == 1 && !options->event[0] && !options->wall_ns ? found : NULL;
}

/* Returns how many there are. As in async-profiler, an interval is that of a sole event. */
static size_t settle_called_events(struct options *options)
{
    size_t count;
    if (options->live)
        turn_on(&options->alloc_bytes);
    const struct called_event *sole = sole_called_event(options, &count);
    if (sole && *period_of(options, sole) == USUAL_PERIOD) {
        uint64_t given = options->period ? options->period : options->interval_ns;
        if (!sole->is_time)
            given = options->interval_as_bytes ? options->interval_as_bytes : options->period;
        if (given && given <= (sole->is_time ? LONGEST_PERIOD_NS : LONGEST_PERIOD_BYTES)) {
            *period_of(options, sole) = given;
            options->period = options->interval_ns = options->interval_as_bytes = 0;
        }
    }
    for (const struct called_event *event = called_events;
         event < called_events + CALLED_EVENT_COUNT; event++)
        if (*period_of(options, event) == USUAL_PERIOD)
            *period_of(options, event) = event->is_time ? MILLISECOND : USUAL_BYTES;
    return count;
}

static bool settle_interval(struct options *options, bool has_count, char error[OPTION_ERROR_SIZE])
{
    uint64_t bare = has_count ? 0 : options->period;
    if (bare && (bare < LEAST_INTERVAL_NS || bare > LONGEST_PERIOD_NS))
        return option_error(error, "an interval of %" PRIu64 " needs a unit, as in 10ms or 500us",
                            bare);
    options->period -= bare;
    if (bare)
        options->interval_ns = bare;
    if (!options->interval_ns)
        options->interval_ns = 10 * MILLISECOND;
    if (options->wall_ns == USUAL_PERIOD)
        options->wall_ns = options->interval_ns > MILLISECOND ? options->interval_ns : MILLISECOND;
    return true;
}

bool event_list_has_clock(const char *list)
{
    const struct event_type *first = event_list_next(&list);
    return first && !first->default_period;
}

bool event_list_settle(struct options *options, char error[OPTION_ERROR_SIZE])
{
    bool has_called = settle_called_events(options) > 0;
    if (options->interval_as_bytes && !options->interval_ns && !options->period)
        return option_error(error, "interval: a size is not a time; give it to nativemem or alloc");
    bool implies_cpu =
        !options->event[0] && (!has_called || options->interval_ns || options->period);
    if (!event_list_has_clock(options->event) && (implies_cpu || options->wall_ns))
        add_signalling_event(options, event_type_named("cpu"));
    if (options->kernel && !options->event[0])
        return option_error(error,
                            "kernel frames come with cpu or a perf event: add one to the events");
    /* Only a perf event has the kernel's frames. */
    if (options->kernel && event_list_has_clock(options->event))
        add_signalling_event(options, event_type_named("task-clock"));

    bool has_count = false;
    const char *list = options->event;
    for (const struct event_type *type; (type = event_list_next(&list));) {
        if (!type->default_period)
            continue;
        has_count = true;
        if (options->interval_ns && !event_list_has_clock(options->event))
            return option_error(error, "%s is a count, not a time: give a period, such as %" PRIu64,
                                type->name, type->default_period);
        if (options->period && options->period < type->least_period)
            return option_error(error, "the period of %s must be at least %" PRIu64, type->name,
                                type->least_period);
    }
    return !event_list_has_clock(options->event) || settle_interval(options, has_count, error);
}

const char *event_needing_agent(const struct options *options)
{
    const char *list = options->event;
    for (const struct event_type *event; (event = event_list_next(&list));)
        if (event->default_period)
            return event->name;
    return options->nativemem_bytes ? "nativemem"
           : options->nativelock_ns ? "nativelock"
           : options->alloc_bytes   ? "alloc"
           : options->lock_ns       ? "lock"
                                    : NULL;
}
