#include "collector/observers.h"

#include "collector/proc.h"
#include "os/handler/kernel.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* An observer notices an exec within 100 ms. */
#define REQUEST_LIFE_NS NS_PER_SECOND

enum { MOST_OBSERVERS = 1024, FINISH_PATIENCE_MS = 1000 };

struct request {
    pid_t pid;
    enum observer_reason reason;
    uint64_t deadline_ns;
};

void observers_init(struct observers *observers, const char *program, const struct options *options,
                    bool has_agents)
{
    static char text[OPTIONS_STRING_SIZE];
    options_format(options, text);
    *observers = (struct observers){g_strdup(program), g_strdup(text), has_agents,
                                    g_array_new(false, false, sizeof(struct request)),
                                    g_hash_table_new(NULL, NULL)};
}

void observers_add(struct observers *observers, pid_t pid, enum observer_reason reason)
{
    struct request request = {pid, reason, read_clock(CLOCK_MONOTONIC) + REQUEST_LIFE_NS};
    g_array_append_val(observers->waiting, request);
}

unsigned observers_count(const struct observers *observers)
{
    return observers->program ? observers->waiting->len + g_hash_table_size(observers->running) : 0;
}

bool observer_is_running(pid_t observer)
{
    g_autofree char *status = read_proc(observer, "status");
    return status && *status_value(status, "State") != 'Z';
}

/* Once the recording has gone into the background, the earlier ones are no longer our children. */
static gboolean has_ended(void *process, void *value, void *problems)
{
    int status = 0;
    pid_t observer = GPOINTER_TO_INT(value), result = waitpid(observer, &status, WNOHANG);
    if (result > 0 && WIFSIGNALED(status) && problems)
        g_ptr_array_add(
            problems, g_strdup_printf("process %d was sampled no further, as its observer died: %s",
                                      GPOINTER_TO_INT(process), g_strsignal(WTERMSIG(status))));
    return result > 0 || (result < 0 && !observer_is_running(observer));
}

/* A daemon is no descendant of ours, but has inherited the way to the arena. */
static bool knows_secret(pid_t pid, const struct arena *arena)
{
    char address[COLLECTOR_ADDRESS_SIZE];
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid), *environment = NULL;
    gsize size;
    collector_address_format(&arena->address, address);
    return g_file_get_contents(path, &environment, &size, NULL) &&
           memmem(environment, size, address, strlen(address));
}

/* A recorded process can read the arena, so it must not have us observe a stranger. */
static bool may_observe(const struct observers *observers, const struct arena *arena, pid_t pid)
{
    return pid > 0 && pid != getpid() &&
           (!observers->has_agents || is_descendant_of(pid, getpid()) || knows_secret(pid, arena));
}

/* In a session of its own, so that Ctrl-Z cannot stop it while it holds a thread. */
static int spawn(const struct observers *observers, const struct request *request, pid_t *observer)
{
    g_autofree char *pid = g_strdup_printf("%d", request->pid);
    g_autofree char *reason = g_strdup_printf("%d", request->reason);
    char *arguments[] = {observers->program, pid, reason, observers->has_agents ? "1" : "0",
                         observers->options, NULL};
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    int error =
        posix_spawn(observer, *arguments, &actions, &attributes, arguments, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static void start(struct observers *observers, const struct request *request, GPtrArray *problems)
{
    pid_t observer;
    if (g_hash_table_size(observers->running) >= MOST_OBSERVERS) {
        g_ptr_array_add(problems, g_strdup_printf("some processes were not sampled: only %d can be "
                                                  "from outside at once",
                                                  MOST_OBSERVERS));
        return;
    }
    int error = spawn(observers, request, &observer);
    if (error)
        g_ptr_array_add(problems, g_strdup_printf("cannot sample from outside: %s: %s",
                                                  observers->program, g_strerror(error)));
    else
        g_hash_table_insert(observers->running, GINT_TO_POINTER(request->pid),
                            GINT_TO_POINTER(observer));
}

static void take_requests(struct observers *observers, const struct arena *arena)
{
    struct arena_header *header = arena->header;
    if (!atomic_exchange(&header->has_observer_requests, false))
        return;
    for (size_t i = 0; i < MAX_OBSERVER_REQUESTS; i++) {
        unsigned word = atomic_exchange(&header->observer_requests[i], 0);
        pid_t pid = (pid_t)(word / OBSERVER_REASONS);
        enum observer_reason reason = word % OBSERVER_REASONS;
        if (reason != OBSERVE_STACKS && may_observe(observers, arena, pid))
            observers_add(observers, pid, reason);
    }
}

bool observers_tend(struct observers *observers, const struct arena *arena, bool reaps,
                    bool is_open, GPtrArray *problems)
{
    if (!observers->program)
        return false;
    take_requests(observers, arena);
    if (reaps || observers->waiting->len > 0)
        g_hash_table_foreach_remove(observers->running, has_ended, problems);
    uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
    for (guint i = observers->waiting->len; i-- > 0;) {
        const struct request *request = &g_array_index(observers->waiting, struct request, i);
        bool is_observed = g_hash_table_contains(observers->running, GINT_TO_POINTER(request->pid));
        if (!is_observed && is_open)
            start(observers, request, problems);
        if (!is_observed || request->reason == OBSERVE_CHILD || now_ns > request->deadline_ns)
            g_array_remove_index(observers->waiting, i);
    }
    return observers->waiting->len > 0;
}

void observers_finish(struct observers *observers)
{
    for (int ms = 0; observers->program && ms < FINISH_PATIENCE_MS; ms++, sleep_for(NS_PER_MS)) {
        g_hash_table_foreach_remove(observers->running, has_ended, NULL);
        if (g_hash_table_size(observers->running) == 0)
            return;
    }
}
