/* The public calls that only translate: the rest are in sampler.c and labels.c. */
#include "sampler/collected.h"
#include "sampler/process_life.h"
#include "sampler/sampler.h"
#include "sampler/state.h"
#include "sampler/thread_life.h"

#include <errno.h>
#include <stdio.h>

/* The structs' sizes when they were first released. */
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))
#define LEAST_CONFIG_SIZE SIZE_THROUGH(struct sigwalk_config, options)
#define LEAST_COUNTERS_SIZE SIZE_THROUGH(struct sigwalk_counters, threads_without_timer)

static bool read_config(const struct sigwalk_config *config, struct recording_setup *setup)
{
    char error[OPTION_ERROR_SIZE], interval[32];
    struct options *options = &setup->options;
    options_init(options);
    if (config->callback)
        options->file[0] = '\0';
    setup->callback = config->callback;
    setup->callback_data = config->data;

    if (config->options && !options_parse(options, config->options, error))
        return false;
    if (config->file && !options_set(options, "file", config->file, error))
        return false;
    snprintf(interval, sizeof interval, "%lluns", (unsigned long long)config->interval_ns);
    if (config->interval_ns && !options_set(options, "interval", interval, error))
        return false;
    /* These need the agent. */
    return !options->format[0] && !options->root[0] && !options->fuzz[0] && !options->stop &&
           !options->collector[0] && options_check(options, error) && !options->nativemem_bytes &&
           !options->nativelock_ns && !options->alloc_bytes && !options->lock_ns;
}

int sigwalk_start(const struct sigwalk_config *config)
{
    if (!config || config->size < LEAST_CONFIG_SIZE)
        return -EINVAL;
    char error[OPTION_ERROR_SIZE];
    struct recording_setup setup = {0};
    return read_config(config, &setup) ? sampler_start(&setup, error) : -EINVAL;
}

int sigwalk_thread_register(void)
{
    if (sampler_caller_is_writer())
        return -EDEADLK;
    watch_process();
    return thread_life_register();
}

int sigwalk_signal(void)
{
    return atomic_load(&sampler.signal);
}

int sigwalk_get_counters(struct sigwalk_counters *counters)
{
    if (!counters || counters->size < LEAST_COUNTERS_SIZE)
        return -EINVAL;
    struct channel_counters *now =
        is_collected() ? sampler.channel.counters : &sampler.channel.own_counters;
    counters->written = atomic_load(&sampler.delivery.written);
    counters->dropped = atomic_load(&now->dropped) + atomic_load(&sampler.delivery.lost);
    counters->truncated = atomic_load(&now->truncated);
    counters->threads_without_timer = atomic_load(&now->unarmed_threads);
    counters->taken = atomic_load(&now->taken);
    if (is_collected())
        counters->written = counters->taken - counters->dropped;
    return 0;
}
