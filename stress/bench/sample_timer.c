/* Preloaded before any build of the agent, it times that build's signal handler and writer thread.
 * At exit it writes to ./times: the samples, the ns in the handler, the writer's ns, and the
 * process's CPU ns. */
#include "cpu_action.h"

#include <glob.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A handler that took this long was waiting for the CPU. */
enum { SAMPLING_SIGNAL = 59, PREEMPTED_NS = 2000000 };

static signal_action handler;
static _Atomic long samples, handler_ns;

static long clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void time_handler(int signo, siginfo_t *info, void *ucontext)
{
    long start_ns = clock_ns(CLOCK_MONOTONIC);
    handler(signo, info, ucontext);
    long ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
    if (ns < PREEMPTED_NS) {
        samples++;
        handler_ns += ns;
    }
}

__attribute__((constructor)) static void step_in(void)
{
    struct kernel_action action = {0};
    cpu_change_action(SAMPLING_SIGNAL, NULL, &action);
    handler = action.handler;
    action.handler = time_handler;
    cpu_change_action(SAMPLING_SIGNAL, &action, NULL);
}

static void read_line(const char *task, const char *name, char line[64])
{
    char path[64];
    snprintf(path, sizeof path, "%s/%s", task, name);
    FILE *file = fopen(path, "r");
    if (!file || !fgets(line, 64, file))
        line[0] = '\0';
    if (file)
        fclose(file);
}

static long writer_ns(void)
{
    glob_t tasks = {0};
    char line[64] = "";
    long ns = 0;
    glob("/proc/self/task/*", 0, NULL, &tasks);
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        read_line(tasks.gl_pathv[i], "comm", line);
        if (strcmp(line, "sigwalk\n") != 0)
            continue;
        read_line(tasks.gl_pathv[i], "schedstat", line);
        ns = strtol(line, NULL, 10);
    }
    globfree(&tasks);
    return ns;
}

__attribute__((destructor)) static void report(void)
{
    FILE *file = fopen("times", "w");
    if (!file)
        return;
    fprintf(file, "%ld %ld %ld %ld\n", samples, handler_ns, writer_ns(),
            clock_ns(CLOCK_PROCESS_CPUTIME_ID));
    fclose(file);
}
