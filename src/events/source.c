#include "events/source.h"

#include "events/kernel_module.h"
#include "options/event_list.h"
#include "os/handler/kernel.h"
#include "os/system.h"

#include <stdio.h>
#include <string.h>

/* A count says nothing of how far apart in time its samples are. */
#define SLOW_WALK_FOR_COUNTS_NS (100 * NS_PER_US)

void metric_define(struct metric_info *metric, const char *name, const char *unit, uint64_t period,
                   const char *live_name)
{
    *metric = (struct metric_info){.period = period, .series = random_number()};
    snprintf(metric->unit, sizeof metric->unit, "%s", unit);
    snprintf(metric->live_name, sizeof metric->live_name, "%s", live_name);
    /* The writer may be looking, and takes a name to mean that the rest is there. */
    snprintf(metric->name + 1, sizeof metric->name - 1, "%s", name + 1);
    __atomic_store_n(&metric->name[0], name[0], __ATOMIC_RELEASE);
}

void metrics_begin_series(struct channel *channel)
{
    for (size_t i = 0; i < MAX_METRICS; i++)
        if (channel->metrics[i].live_name[0])
            channel->metrics[i].series = random_number();
}

static struct source *add_source(struct events *events, const struct source_type *type,
                                 const char *metric_name, const char *unit, uint64_t period)
{
    uint8_t index = (uint8_t)events->source_count++;
    metric_define(&events->channel->metrics[index], metric_name, unit, period, "");
    struct source *source = &events->sources[index];
    *source = (struct source){.type = type, .index = index, .metric = index, .period = period};
    return source;
}

static void add_called_metrics(struct metric_info *metrics, const struct options *options)
{
    if (options->nativemem_bytes)
        metric_define(&metrics[METRIC_NATIVEMEM], "nativemem", "bytes", options->nativemem_bytes,
                      options->nofree ? "" : "nativelive");
    if (options->alloc_bytes)
        metric_define(&metrics[METRIC_ALLOC], "alloc", "bytes", options->alloc_bytes,
                      options->live ? "live" : "");
    if (options->lock_ns)
        metric_define(&metrics[METRIC_LOCK], "lock", "nanoseconds", options->lock_ns, "");
    if (options->nativelock_ns)
        metric_define(&metrics[METRIC_NATIVELOCK], "nativelock", "nanoseconds",
                      options->nativelock_ns, "");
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
        source = add_source(events, options->kernel ? &kernel_count_source : &perf_count_source,
                            event->name, "count",
                            options->period ? options->period : event->default_period);
        source->slow_walk_ns = SLOW_WALK_FOR_COUNTS_NS;
    } else {
        events->cpu_source = source =
            add_source(events, options->kernel ? &kernel_time_source : cpu_sources[event->trigger],
                       "cpu", "nanoseconds", options->interval_ns);
        source->slow_walk_ns = options->interval_ns / 4;
    }
    source->event = event;
    source->kernel_module = options->kernel ? kernel_module() : 0;
    source->is_inherited = options->append;
    source->signal = event->trigger == TRIGGER_PERF ? SIGTRAP : (int)options->signal;
}

static int make_list(struct events *events, const struct options *options,
                     char error[OPTION_ERROR_SIZE])
{
    events->source_count = 0;
    memset(events->channel->metrics, 0, FIRST_EMBEDDER_METRIC * sizeof(struct metric_info));
    events->cpu_source = NULL;
    add_called_metrics(events->channel->metrics, options);
    const char *list = options->event;
    for (const struct event_type *event; (event = event_list_next(&list));)
        add_event(events, event, options);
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
    struct events events = {.channel = &(struct channel){.link = NULL}};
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
