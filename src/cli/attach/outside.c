#include "cli/attach/outside.h"

#include "cli/launch.h"
#include "collector/proc.h"
#include "events/perf_refusal.h"
#include "options/event_list.h"
#include "os/handler/kernel.h"
#include "outside/refusal.h"

#include <fcntl.h>
#include <sigwalk/process.h>
#include <unistd.h>

enum { TRIES = 50 };

/* Another recording's stop, and an exec, both pass in a moment. */
static int try_to_open(pid_t pid)
{
    int error = -EAGAIN;
    for (int i = 0; i < TRIES; i++, sleep_for(NS_PER_MS)) {
        struct sigwalk_process *process;
        error = sigwalk_process_open(pid, &process);
        sigwalk_process_close(process);
        if (error != -EAGAIN && (error || !find_tracer(pid)))
            return error;
    }
    return error ? error : -EACCES;
}

static bool may_observe(pid_t pid)
{
    char reason[REFUSAL_SIZE];
    g_autofree char *status = read_proc(pid, "status");
    pid_t process = (pid_t)strtol(status_value(status, "Tgid"), NULL, 10);
    int error = pid == getpid() ? -ESRCH : try_to_open(pid);
    if (process && process != pid)
        complain("%d is a thread of process %d; attach to that", pid, process);
    else if (error)
        complain("%s", explain_refusal(pid, error, reason));
    return !error && process == pid;
}

static bool has_outside_events(const struct options *options)
{
    char reason[OPTION_ERROR_SIZE];
    const char *event = event_needing_agent(options);
    if (event)
        complain("%s needs the agent in the process, so start the program under `sigwalk record -e "
                 "%s --`; from outside there is only CPU and wall time",
                 event, event);
    else if (options->kernel && !kernel_frames_are_allowed(reason))
        complain("%s", reason);
    else
        return true;
    return false;
}

static bool begin(struct collection *collection, const struct options *options, pid_t pid,
                  enum observer_reason reason)
{
    g_autofree char *root_path = g_strdup_printf("/proc/%d/root", pid);
    g_autofree char *root =
        g_strdup_printf("/proc/self/fd/%d", open(root_path, O_PATH | O_CLOEXEC));
    g_setenv("SIGWALK_SYSROOT", root, false);
    if (!collection_init(collection, options, -1)) {
        complain("cannot make shared memory: %s", g_strerror(errno));
        return false;
    }
    if (!collection_begin(collection)) {
        collection_abandon(collection);
        return false;
    }
    collection_observe(collection, false);
    observers_add(&collection->collector.observers, pid, reason);
    atomic_store(&collection->collector.process_count, 1);
    return true;
}

static void wait_for_end(const struct collection *collection, const sigset_t *interrupts)
{
    const struct timespec pause = timespec_of(5 * NS_PER_MS);
    while (atomic_load(&collection->collector.process_count) > 0 &&
           sigtimedwait(interrupts, NULL, &pause) < 0)
        continue;
}

int record_from_outside(pid_t pid, const struct options *options, const sigset_t *interrupts)
{
    static struct collection collection;
    if (!may_observe(pid))
        return EXIT_FAILURE;
    if (!has_outside_events(options))
        return EXIT_USAGE;
    if (!can_write_output(options) || !begin(&collection, options, pid, OBSERVE_CHILD))
        return EXIT_FAILURE;
    if (!options->duration_ns)
        complain("attached to process %d; press Ctrl-C to stop", pid);
    collection_run(&collection);
    wait_for_end(&collection, interrupts);
    return collection_end(&collection, &(struct command_outcome){.is_observed = true}, false)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

struct profile *take_stacks(pid_t pid, const struct profile_request *request)
{
    static struct collection collection;
    struct options options;
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = may_observe(pid) ? g_dir_make_tmp("sigwalk-XXXXXX", &error) : NULL;
    if (error)
        complain("%s", error->message);
    if (!folder)
        return NULL;
    options_init(&options);
    options.depth = MAX_DEPTH_OPTION;
    g_snprintf(options.file, sizeof options.file, "%s/stacks", folder);
    bool has_begun = begin(&collection, &options, pid, OBSERVE_STACKS);
    unlink(options.file);
    rmdir(folder);
    if (!has_begun)
        return NULL;

    sigset_t none;
    sigemptyset(&none);
    collection_run(&collection);
    wait_for_end(&collection, &none);
    collector_pause(&collection.collector);
    g_autoptr(GPtrArray) problems = collector_take_problems(&collection.collector);
    collector_end(&collection.collector);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", collection.last->fd);
    struct profile *profile = profile_load((const char *[]){path, NULL}, request, NULL);
    if (profile && profile->tallies->len > 0)
        return profile;
    char reason[REFUSAL_SIZE];
    complain("%s", problems->len ? (const char *)problems->pdata[0]
                                 : explain_refusal(pid, -ESRCH, reason));
    profile_free(profile);
    return NULL;
}
