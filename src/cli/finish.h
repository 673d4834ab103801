/* The last step of the commands that write a capture: it gets the symbols that it needs, and is
 * turned into the report that was asked for. */
#ifndef CLI_FINISH_H
#define CLI_FINISH_H

#include "collector/capture_files.h"

/* For a capture that the agent wrote by itself. Prints its warnings and a short summary on stderr.
 * Returns false, having said why, when it cannot be read. */
bool finish_capture(const char *path);

struct command_outcome {
    uint64_t cpu_ns; /* that the kernel charged, if it was sampled from start to end; else 0 */
    bool was_killed;
    const char *obstacle; /* why the command itself could not take the agent, or NULL */
    bool is_observed;     /* so it was sampled from outside */
};

/* The same for a recording's only file. `problems` become warnings in it. What the kernel charged
 * beyond its CPU time is added as unsampled, or as a warning if the command was killed. */
bool finish_and_sum_up(struct capture_file *file, const struct options *options,
                       const struct command_outcome *outcome, const GPtrArray *problems);

/* For one file of many, on any thread. False, with no error, if it is empty. */
bool finish_quietly(struct capture_file *file, const struct options *options, GError **error);

/* Whether the file still has its name. */
bool is_in_place(const struct capture_file *file);

#endif
