/* Runs a command under the agent, for `record`, `trace` and `fuzz`. */
#ifndef CLI_LAUNCH_H
#define CLI_LAUNCH_H

#include "cli/command.h"
#include "options/options.h"

/* For a command's `flag_at`: the options with this use, as flags. */
bool option_flag_at(enum option_use use, size_t index, struct flag *flag);

/* Fills `options` from the flags that are options with this use. Complains, or returns true. */
bool options_from_flags(const struct invocation *invocation, enum option_use use,
                        struct options *options);

/* Resolves a path against this command's own folder. The caller frees it. */
char *installed_path(const char *from_bin);

/* The agent library's absolute path, which the caller frees. Complains, or returns it. */
char *find_agent(void);

/* The file that running `name` would execute, which the caller frees, or NULL with errno set. */
char *find_program(const char *name);

/* The path that options->file stands for when it has no %p, %t or %n. The caller frees it. */
char *capture_path(const struct options *options);

/* Whether the output looks writable. It changes nothing on the disk. Complains, or returns true. */
bool can_write_output(const struct options *options);

/* Makes options->file absolute and empty, keeping an earlier capture as FILE.old, and sets
 * options->append. Complains, or returns true. */
bool prepare_capture(struct options *options);

struct launch_result {
    bool ran;          /* false: it has complained, and `exit_status` says so */
    int exit_status;   /* as a shell reports it */
    int signal;        /* that ended the command, or 0 */
    uint64_t cpu_ns;   /* that the kernel charged to it and to the children that it waited for */
    bool is_explained; /* the capture is empty, and it has said why */
    bool goes_on;      /* a daemon is still being recorded, in the background */
};

/* Checks the command, prepares the capture, and runs the command to its end. Signals and the
 * terminal pass through. The agent writes the capture by itself. Says why if preloading cannot
 * reach the program. */
struct launch_result launch(char **command, struct options *options);

/* The same for `record`, whose collector writes the files. It finishes them too. */
struct launch_result launch_and_collect(char **command, struct options *options);

/* What to return from a command. If a signal ended the program, dies of the same one instead. */
int exit_as(const struct launch_result *result);

#endif
