/* The public calls that only translate: the rest are in sampler.c and labels.c. */
#include "sampler/collected.h"
#include "sampler/last_error.h"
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

static const char *option_that_needs_agent(const struct options *options)
{
    return options->format[0]         ? "format"
           : options->root[0]         ? "root"
           : options->fuzz[0]         ? "fuzz"
           : options->stop            ? "stop"
           : options->collector[0]    ? "collector"
           : options->nativemem_bytes ? "nativemem"
           : options->nativelock_ns   ? "nativelock"
           : options->alloc_bytes     ? "alloc"
           : options->lock_ns         ? "lock"
                                      : NULL;
}

static bool read_config(const struct sigwalk_config *config, struct recording_setup *setup,
                        char error[OPTION_ERROR_SIZE])
{
    char interval[32];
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
    if (!options_check(options, error))
        return false;
    const char *name = option_that_needs_agent(options);
    return !name ||
           option_error(error, "%s needs the agent: use `sigwalk record`, or preload it", name);
}

int sigwalk_start(const struct sigwalk_config *config)
{
    if (!config || config->size < LEAST_CONFIG_SIZE)
        return remember_error(-EINVAL, "the config is null, or its size is not set");
    char error[OPTION_ERROR_SIZE] = "";
    struct recording_setup setup = {0};
    int result = read_config(config, &setup, error) ? sampler_start(&setup, error) : -EINVAL;
    return remember_error(result, *error ? error : NULL);
}

int sigwalk_thread_register(void)
{
    if (sampler_caller_is_writer())
        return remember_error(-EDEADLK, NULL);
    watch_process();
    return remember_error(thread_life_register(), "the kernel refused this thread a timer");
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
