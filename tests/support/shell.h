/* Running programs as a user would. Strings returned here live until the test process ends. */
#ifndef SHELL_H
#define SHELL_H

#include "test.h"

struct outcome {
    int status; /* as a shell reports it: 128 + N after signal N */
    const char *out, *err;
    uint64_t cpu_ns; /* that the kernel charged to the command and its children */
};

/* Runs a bash command in scratch_dir(), with the built `sigwalk` first on PATH and with $BUILD,
 * $SOURCE and $AGENT set. It is killed, and the test fails, after four minutes. */
__attribute__((format(printf, 1, 2))) struct outcome run(const char *format, ...);

/* The same, for a command that must exit with 0. Gives its standard output. */
#define RUN_OK(...) output_of_success(run(__VA_ARGS__), __FILE__, __LINE__)
const char *output_of_success(struct outcome outcome, const char *file, int line);

/* Shell text that starts `command` as $pid and waits for its first line of output. It has to end
 * when its input does, which is when the shell ends or runs STOP_SERVER. */
const char *start_server(const char *command);
#define STOP_SERVER "exec 9>&-; wait $pid; cat <&8 >server.out; "

/* Skips the test unless the program is on PATH. */
void require_program(const char *name);

/* Skips the test unless one process of ours may trace another. */
void require_tracing(void);

/* Skips the test unless the kernel lets this process open a perf event, named as for `record -e`,
 * that sends SIGTRAP. It asks the kernel itself, so that a fault of ours cannot cause a skip. */
void require_perf_event(const char *name);

/* A folder of this process's own, removed at exit. */
const char *scratch_dir(void);

__attribute__((format(printf, 1, 2))) char *text_of(const char *format, ...);

/* Relative paths are in scratch_dir(). The contents end with an extra NUL; `size` may be NULL. */
char *read_file(const char *path, size_t *size);
void write_file(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);

#endif
