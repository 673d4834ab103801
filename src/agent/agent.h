/* What the agent's ways in share. */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include "options/options.h"

#define AGENT_EXPORT __attribute__((visibility("default")))

#define OPTIONS_VARIABLE "SIGWALK_OPTIONS"

/* The entry for that in the environment of children that belong to this recording, or NULL. */
const char *agent_options_entry(void);

/* Whether the library was preloaded, so that its libc wrappers are in use. */
bool agent_is_preloaded(void);

/* Whether the preloaded library's constructor is running. */
bool agent_is_starting(void);

/* False once it is certain that the wrappers have nothing to do. */
bool agent_follows_threads(void);

/* Such a child shares its parent's memory, which it must leave alone. */
bool agent_is_vfork_child(void);

/* Starts a recording. Returns 0, or a negative errno (-EALREADY during another recording) with
 * one line in `error`. Threads, stopping and flushing are in sampler/sampler.h. */
int agent_start(const struct options *options, char error[OPTION_ERROR_SIZE]);

/* Tells `sigwalk record` why the process is not recorded. False if it cannot be reached. */
bool agent_tell_collector(const struct options *options, const char *text);

/* Writes one line on stderr. */
void agent_complain(const char *text);

/* Tells the user one line: in the capture, and on stderr unless `sigwalk record` will show it. */
__attribute__((format(printf, 1, 2))) void agent_warn(const char *format, ...);

#endif
