/* The one table behind the command's flags, SIGWALK_OPTIONS and the JVM agent's string. */
#ifndef OPTIONS_OPTIONS_H
#define OPTIONS_OPTIONS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OPTION_TEXT_SIZE = 1024, OPTION_ERROR_SIZE = 256, OPTIONS_STRING_SIZE = 32768 };

enum { MAX_DEPTH_OPTION = 65535 };

enum read_method { READS_AUTO, READS_PROBE };

/* Plain data: it can be copied. Zero or empty means unset, except where options_init() says. */
struct options {
    char file[PATH_MAX];
    char format[OPTION_TEXT_SIZE]; /* of a report to turn the capture into */
    /* What the first process of a tree tells the others. */
    bool append;        /* add to the capture */
    uint64_t owner;     /* the pid that rotates and converts a shared file */
    uint64_t since_ns;  /* when the recording began, on CLOCK_MONOTONIC */
    char collector[96]; /* how to reach `sigwalk record`, which then writes the files */

    char event[OPTION_TEXT_SIZE]; /* those that signal a thread, with commas between */
    uint64_t interval_ns;
    uint64_t period;            /* events between samples, for a perf event that counts things */
    uint64_t interval_as_bytes; /* what the interval means if it turns out to be a size */
    uint64_t wall_ns;           /* between looks at sleeping threads */
    /* The periods of the events that the host's own calls cause, or 0 for one that is off. */
    uint64_t nativemem_bytes, alloc_bytes, lock_ns, nativelock_ns;
    bool live;       /* follow the objects that `alloc` samples */
    bool noruntimes; /* the agent leaves out Python's, Go's and JavaScript's frames */
    bool nofree;     /* do not follow the blocks that `nativemem` samples */
    bool kernel;     /* add the kernel's frames */
    uint64_t depth;
    uint64_t duration_ns, delay_ns, loop_ns;
    enum read_method reads;
    uint64_t signal;
    bool stop; /* end the recording that an earlier attach began */

    char root[OPTION_TEXT_SIZE];
    char include[OPTION_TEXT_SIZE], exclude[OPTION_TEXT_SIZE];
    uint64_t calls, budget;
    bool branches;

    char fuzz[PATH_MAX]; /* the folder for the results of mutated walks */
    uint64_t seed, mutations;
};

/* Which commands offer an option as a flag. The strings take them all. */
enum option_use { FOR_RECORD = 1, FOR_TRACE = 2, FOR_FUZZ = 4 };

struct option_info {
    const char *name;
    char letter;
    const char *argument; /* NULL for a switch */
    const char *help;
    unsigned uses;
};

/* The option at `index` among those with this use, or NULL past the last. */
const struct option_info *option_at(enum option_use use, size_t index);

void options_init(struct options *options);

/* These return false and describe the problem in one line. `value` is NULL for a switch. */
bool options_set(struct options *options, const char *name, const char *value,
                 char error[OPTION_ERROR_SIZE]);
/* Applies "name=value,name,...". A backslash makes the comma, backslash or space after it plain. */
bool options_parse(struct options *options, const char *text, char error[OPTION_ERROR_SIZE]);

/* Call this last: it refuses options that disagree, and settles those that depend on others. */
bool options_check(struct options *options, char error[OPTION_ERROR_SIZE]);

/* The report format that the options or the file's suffix ask for, or NULL for a capture. */
const char *options_report_format(const struct options *options);

/* Spells what differs from the defaults, as options_parse() reads it. */
void options_format(const struct options *options, char text[OPTIONS_STRING_SIZE]);

/* Reads "10ms", "10 MS" or "0.01s". */
bool parse_duration(const char *text, uint64_t *ns, char error[OPTION_ERROR_SIZE]);

/* Writes one line to `error`, and returns false. */
__attribute__((format(printf, 2, 3))) bool option_error(char error[OPTION_ERROR_SIZE],
                                                        const char *format, ...);

#endif
