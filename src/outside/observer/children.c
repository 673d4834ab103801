#include "outside/observer/children.h"

#include "outside/proc_files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ORPHANS_SOUGHT = 4096 };

static int compare_pids(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

/* Their ids will be used again. */
static void forget_ended_children(struct observer *observer)
{
    size_t kept = 0;
    for (size_t i = 0; i < observer->child_count; i++)
        if (kill(observer->children[i], 0) == 0 || errno != ESRCH)
            observer->children[kept++] = observer->children[i];
    observer->child_count = kept;
}

static void announce(struct observer *observer, int32_t pid)
{
    enum { ADDITIONS_PER_SWEEP = 64 };
    static unsigned additions;
    if ((observer->child_count &&
         bsearch(&pid, observer->children, observer->child_count, sizeof pid, compare_pids)) ||
        !arena_request_observer(&observer->remote.client, pid, OBSERVE_CHILD))
        return;
    if (++additions % ADDITIONS_PER_SWEEP == 0)
        forget_ended_children(observer);
    observer->children = realloc(observer->children, (observer->child_count + 1) * sizeof pid);
    if (!observer->children)
        abort();
    observer->children[observer->child_count++] = pid;
    qsort(observer->children, observer->child_count, sizeof pid, compare_pids);
}

void announce_children(struct observer *observer, struct observed_thread *thread)
{
    char first;
    if (thread->children_file < 0)
        thread->children_file =
            proc_open(observer->process->folder, "task/%d/children", thread->tid);
    if (pread(thread->children_file, &first, 1, 0) != 1)
        return;
    char *list =
        proc_slurp(proc_open(observer->process->folder, "task/%d/children", thread->tid), NULL);
    char *rest = list;
    for (int32_t pid; rest && (pid = (int32_t)strtol(rest, &rest, 10)) > 0;)
        announce(observer, pid);
    free(list);
}

int32_t newest_pid(void)
{
    char *text = proc_slurp(proc_open(AT_FDCWD, "/proc/loadavg"), NULL);
    const char *last = text ? strrchr(text, ' ') : NULL;
    int32_t pid = last ? (int32_t)strtol(last, NULL, 10) : 0;
    free(text);
    return pid;
}

/* A fork has the same auxiliary vector, which holds several random addresses. */
void announce_orphans(struct observer *observer, int32_t older_pid)
{
    const struct sigwalk_process *process = observer->process;
    int32_t last = newest_pid();
    for (int32_t pid = last; pid > older_pid && last - pid < MOST_ORPHANS_SOUGHT; pid--) {
        size_t size = 0;
        char *auxv = proc_slurp(proc_open(AT_FDCWD, "/proc/%d/auxv", pid), &size);
        bool is_fork = auxv && size == process->auxv_size && !memcmp(auxv, process->auxv, size);
        char *status =
            is_fork ? proc_slurp(proc_open(AT_FDCWD, "/proc/%d/status", pid), NULL) : NULL;
        if (pid != process->pid && proc_status_number(status, "Tgid") == pid)
            announce(observer, pid);
        free(status);
        free(auxv);
    }
}
