#include "events/source.h"

#include "options/event_types.h"
#include "os/handler/kernel.h"

#include <stdio.h>

/* A count says nothing of how far apart in time its samples are. */
#define SLOW_WALK_FOR_COUNTS_NS (100 * NS_PER_US)

static struct source *add_source(struct events *events, const struct source_type *type,
                                 const char *metric_name, const char *unit, uint64_t period)
{
    struct channel *channel = events->channel;
    struct metric_info *metric = &channel->metrics[channel->metric_count];
    snprintf(metric->name, sizeof metric->name, "%s", metric_name);
    snprintf(metric->unit, sizeof metric->unit, "%s", unit);
    metric->period = period;

    struct source *source = &events->sources[events->source_count];
    *source = (struct source){.type = type,
                              .index = (uint8_t)events->source_count++,
                              .metric = channel->metric_count++,
                              .period = period};
    return source;
}

static void add_event(struct events *events, const struct event_type *event,
                      const struct options *options)
{
    static const struct source_type *const cpu_sources[] = {
        [TRIGGER_TIMER] = &cpu_timer_source,
        [TRIGGER_PERF] = &perf_time_source,
        [TRIGGER_WRITER] = &writer_signal_source,
    };
    struct source *source;
    if (event->default_period) {
        source = add_source(events, &perf_count_source, event->name, "count", options->period);
        source->slow_walk_ns = SLOW_WALK_FOR_COUNTS_NS;
    } else {
        events->cpu_source = source = add_source(events, cpu_sources[event->trigger], "cpu",
                                                 "nanoseconds", options->interval_ns);
        source->slow_walk_ns = options->interval_ns / 4;
    }
    source->event = event;
    source->is_inherited = options->append;
    source->signal = event->trigger == TRIGGER_PERF ? SIGTRAP : (int)options->signal;
}

static int make_list(struct events *events, const struct options *options,
                     char error[OPTION_ERROR_SIZE])
{
    events->source_count = events->channel->metric_count = 0;
    events->cpu_source = NULL;
    add_event(events, event_type_named(options->event), options);
    if (options->wall_ns)
        add_source(events, &off_cpu_source, "off-cpu", "nanoseconds", options->wall_ns);

    int result = 0;
    for (size_t i = 0; i < events->source_count && result == 0; i++)
        if (events->sources[i].type->prepare)
            result = events->sources[i].type->prepare(&events->sources[i], error);
    return result;
}

bool sources_are_available(const struct options *options, char error[OPTION_ERROR_SIZE])
{
    struct events events = {.channel = &(struct channel){.metric_count = 0}};
    return make_list(&events, options, error) == 0;
}

int sources_prepare(struct events *events, const struct options *options, signal_handler handler,
                    char error[OPTION_ERROR_SIZE])
{
    int result = make_list(events, options, error);
    for (size_t i = 0; i < events->source_count && result == 0; i++) {
        struct source *source = &events->sources[i];
        if (source->type->weigh &&
            (source->signal = own_signal_take(source->signal, handler)) < 0) {
            option_error(error, "no signal is free for sampling; name one with the option signal");
            result = source->signal;
        }
    }
    walk_admit_signals(own_signals());
    return result;
}

void sources_start_ticking(struct events *events, uint64_t now_ns)
{
    for (size_t i = 0; i < events->source_count; i++) {
        events->sources[i].first_tick_ns = events->sources[i].last_tick_ns = now_ns;
        events->sources[i].next_tick_ns = events->sources[i].tick_count = 0;
    }
}

bool sources_need_thread(const struct events *events)
{
    for (size_t i = 0; i < events->source_count; i++)
        if (events->sources[i].type->needs_thread)
            return true;
    return false;
}

uint64_t sources_tick(struct events *events, uint64_t now_ns)
{
    uint64_t next_ns = UINT64_MAX;
    for (size_t i = 0; i < events->source_count; i++) {
        struct source *source = &events->sources[i];
        if (source->type->tick)
            next_ns = least_of(next_ns, source->type->tick(events, source, now_ns));
    }
    return next_ns;
}
