/* bare_timer NS COMMAND... | bare_timer NS --parent
 * The interrupts that force a high sampling rate, with no profiler behind them, so that their cost
 * can be left out. The second form gives them to its parent's threads until its input ends. */
#include <dirent.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool interrupt(pid_t tid, const char *period_ns)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = strtoull(period_ns, NULL, 10),
                                    .exclude_kernel = 1};
    return syscall(SYS_perf_event_open, &event, tid, -1, -1, 0) >= 0;
}

static int interrupt_parent(const char *period_ns)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", getppid());
    DIR *tasks = opendir(path);
    bool has_any = false;
    for (struct dirent *task; tasks && (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            has_any |= interrupt((pid_t)strtol(task->d_name, NULL, 10), period_ns);
    if (tasks)
        closedir(tasks);
    if (!has_any || write(STDOUT_FILENO, "\n", 1) != 1)
        return 1;
    return getchar() != EOF;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    if (strcmp(argv[2], "--parent") == 0)
        return interrupt_parent(argv[1]);
    if (interrupt(0, argv[1]))
        execvp(argv[2], argv + 2);
    perror("bare_timer");
    return 1;
}
