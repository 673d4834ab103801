/* The public calls for an embedder's own metrics. */
#include "events/source.h"
#include "options/event_list.h"
#include "sampler/calls.h"
#include "sampler/control.h"
#include "sampler/last_error.h"
#include "sampler/sampler.h"
#include "sampler/state.h"

#include <errno.h>
#include <string.h>

static struct metric_info *const metrics = sampler.channel.metrics;

static bool is_word(const char *text)
{
    size_t size = text ? strlen(text) : 0;
    return size > 0 && size < METRIC_NAME_SIZE &&
           size == strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
}

static bool is_taken(const char *name)
{
    static const char *const values[] = {"off-cpu", "nativelive", "samples", "calls", "time"};
    bool found = is_event_name(name);
    for (size_t i = 0; i < sizeof values / sizeof values[0]; i++)
        found |= strcmp(name, values[i]) == 0;
    for (size_t i = FIRST_EMBEDDER_METRIC; i < MAX_METRICS; i++)
        found |= strcmp(name, metrics[i].name) == 0 || strcmp(name, metrics[i].live_name) == 0;
    return found;
}

static int define_locked(const struct sigwalk_metric *wanted, const char *live_name)
{
    uint8_t id = FIRST_EMBEDDER_METRIC;
    for (; id < MAX_METRICS && metrics[id].name[0]; id++)
        if (!strcmp(metrics[id].name, wanted->name) && !strcmp(metrics[id].unit, wanted->unit) &&
            !strcmp(metrics[id].live_name, live_name) && metrics[id].period == wanted->period)
            return id;
    if (is_taken(wanted->name) ||
        (*live_name && (is_taken(live_name) || !strcmp(live_name, wanted->name))))
        return -EEXIST;
    if (id == MAX_METRICS)
        return -ENOSPC;
    metric_define(&metrics[id], wanted->name, wanted->unit, wanted->period, live_name);
    return id;
}

int sigwalk_metric_define(const struct sigwalk_metric *metric)
{
    if (!metric ||
        metric->size < offsetof(struct sigwalk_metric, live_name) + sizeof metric->live_name)
        return remember_error(-EINVAL, "the metric is null, or its size is not set");
    if (!is_word(metric->name) || !is_word(metric->unit) ||
        (metric->live_name && !is_word(metric->live_name)))
        return remember_error(
            -EINVAL, "a metric's names and unit must each be 1 to 31 letters, digits, '-' and '_'");
    if (sampler_caller_is_writer())
        return remember_error(-EDEADLK, NULL);
    control_lock();
    int result = define_locked(metric, metric->live_name ? metric->live_name : "");
    control_unlock();
    return remember_error(result, result == -EEXIST ? "the metric's name is taken"
                                                    : "there are too many metrics");
}

static bool is_defined(int metric)
{
    return metric >= FIRST_EMBEDDER_METRIC && metric < MAX_METRICS &&
           __atomic_load_n(&metrics[metric].name[0], __ATOMIC_ACQUIRE);
}

__attribute__((noinline)) int sigwalk_event_record(int metric, uint64_t amount, const char *leaf,
                                                   uint64_t block)
{
    if (!is_defined(metric) || (block && !metrics[metric].live_name[0]))
        return -EINVAL;
    uint64_t weight = metrics[metric].period ? sampler_weigh((uint8_t)metric, amount) : amount;
    if (weight == 0 || !atomic_load(&sampler.events.is_active))
        return 0;
    struct called_event event = {
        .metric = (uint8_t)metric, .weight = weight, .amount = amount, .id = block};
    if (leaf)
        event.leaf = sampler_named_leaf(leaf);
    return sampler_record(&event) != 0;
}

int sigwalk_event_release(int metric, uint64_t block)
{
    if (!is_defined(metric) || !metrics[metric].live_name[0])
        return -EINVAL;
    sampler_release_block((uint8_t)metric, block);
    return 0;
}
