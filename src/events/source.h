/* The list of sources that a recording's options ask for. */
#ifndef EVENTS_SOURCE_H
#define EVENTS_SOURCE_H

#include "events/handler/events.h"
#include "os/own_signal.h"

extern const struct source_type cpu_timer_source, writer_signal_source, perf_time_source,
    kernel_time_source, kernel_count_source, perf_count_source, off_cpu_source;

/* Fills the list and the channel's metrics, and installs `handler` for the sources' signals.
 * Returns 0 or a negative errno. */
int sources_prepare(struct events *events, const struct options *options, signal_handler handler,
                    char error[OPTION_ERROR_SIZE]);

/* `live_name` is empty unless its events begin blocks. */
void metric_define(struct metric_info *metric, const char *name, const char *unit, uint64_t period,
                   const char *live_name);

/* For a new recording, which knows nothing of the blocks that an earlier one or a parent had. */
void metrics_begin_series(struct channel *channel);

/* Whether this machine has the events. It changes nothing in the calling process. */
bool sources_are_available(const struct options *options, char error[OPTION_ERROR_SIZE]);

bool sources_need_thread(const struct events *events);

/* For the writer thread, when sampling starts or resumes. */
void sources_start_ticking(struct events *events, uint64_t now_ns);

/* For the writer thread: does what is due, and returns when to be called again. */
uint64_t sources_tick(struct events *events, uint64_t now_ns);

#endif
