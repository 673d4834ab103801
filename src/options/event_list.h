/* A recording's set of events, and their rates. */
#ifndef OPTIONS_EVENT_LIST_H
#define OPTIONS_EVENT_LIST_H

#include "options/event_types.h"
#include "options/options.h"

/* No valid period: an event that was named without one, until options_check(). */
#define USUAL_PERIOD UINT64_MAX

#define LEAST_INTERVAL_NS UINT64_C(10000)
#define LONGEST_PERIOD_NS UINT64_C(3600000000000)
#define LONGEST_PERIOD_BYTES (UINT64_C(1) << 30)

/* Adds the events that `names` has between its commas. */
bool event_list_add(struct options *options, const char *names, char error[OPTION_ERROR_SIZE]);

bool is_event_name(const char *name);

/* Takes the first event off a list such as the options' `event`. NULL at its end. */
const struct event_type *event_list_next(const char **list);

/* Gives each event its period, and a recording that names none the event cpu. */
bool event_list_settle(struct options *options, char error[OPTION_ERROR_SIZE]);

/* Whether a list has an event that measures CPU time. */
bool event_list_has_clock(const char *list);

/* The name of an event that cannot be had from outside a process, or NULL. */
const char *event_needing_agent(const struct options *options);

#endif
