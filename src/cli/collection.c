#include "cli/collection.h"

#include "cli/launch.h"
#include "cli/query.h"
#include "collector/kept_files.h"
#include "options/file_name.h"
#include "os/handler/kernel.h"
#include "os/safe_open.h"
#include "profile/symbols/binary.h"
#include "profile/symbols/debug_frame.h"

#include <fcntl.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { POLL_MS = 250, POLLS_PER_CENSUS = 20, MOST_FAILURES = 10 };

/* Ends the finisher's queue. */
static struct capture_file no_more_files;

static void take_finished_file(struct capture_file *file, void *data)
{
    struct collection *collection = data;
    if (names_one_file(&collection->options))
        collection->last = file;
    else
        g_async_queue_push(collection->unfinished, file);
}

static void *finish_files(void *data)
{
    struct collection *collection = data;
    for (struct capture_file *file;
         (file = g_async_queue_pop(collection->unfinished)) != &no_more_files;) {
        g_autoptr(GError) error = NULL;
        if (finish_quietly(file, &collection->options, &error))
            collection->written++;
        else if (error && collection->failures->len < MOST_FAILURES)
            g_ptr_array_add(collection->failures, g_strdup(error->message));
        capture_file_free(file);
    }
    return NULL;
}

static void start_finisher(struct collection *collection)
{
    if (!names_one_file(&collection->options))
        collection->finisher = g_thread_new("finisher", finish_files, collection);
}

static void stop_finisher(struct collection *collection)
{
    if (!collection->finisher)
        return;
    g_async_queue_push(collection->unfinished, &no_more_files);
    g_thread_join(g_steal_pointer(&collection->finisher));
}

bool collection_init(struct collection *collection, const struct options *options, int tmp)
{
    *collection = (struct collection){.options = *options,
                                      .as_typed = g_strdup(options->file),
                                      .unfinished = g_async_queue_new(),
                                      .failures = g_ptr_array_new_with_free_func(g_free)};
    collection->options.since_ns = read_clock(CLOCK_MONOTONIC);
    frame_supply_read_with(read_debug_frame);
    binary_find_spares_with(kept_files_open);
    return collector_init(&collection->collector, &collection->options, tmp, take_finished_file,
                          collection);
}

bool collection_begin(struct collection *collection)
{
    collection->options.since_ns = read_clock(CLOCK_MONOTONIC);
    g_autofree char *problem = collector_begin(&collection->collector);
    if (problem)
        complain("%s", problem);
    return !problem;
}

void collection_observe(struct collection *collection, bool has_agents)
{
    g_autofree char *program = installed_path("../libexec/sigwalk/sigwalk-observer");
    struct options theirs = collector_agent_options(&collection->collector);
    theirs.delay_ns = collection->options.delay_ns;
    observers_init(&collection->collector.observers, program, &theirs, has_agents);
}

void collection_run(struct collection *collection)
{
    /* Only now, so that the command does not inherit it. */
    allow_many_files();
    start_finisher(collection);
    collector_run(&collection->collector);
}

void collection_abandon(struct collection *collection)
{
    atomic_store(&collection->collector.arena.header->gate, GATE_SHUT);
    arena_destroy(&collection->collector.arena);
}

/* Until the last process has gone, or a signal says to stop. */
static void collect_in_background(struct collector *collector)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    int signals = signalfd(-1, &stops, SFD_CLOEXEC);
    for (bool goes_on = true; goes_on;) {
        collector_run(collector);
        int polls = 0;
        do
            goes_on = !collector_serve(collector, signals, POLL_MS);
        while (goes_on && ++polls < POLLS_PER_CENSUS && atomic_load(&collector->process_count) > 0);
        collector_pause(collector);
        g_autofree char *survivors = goes_on ? collector_survivors(collector, false) : NULL;
        goes_on = survivors;
    }
}

static _Noreturn void go_on_in_background(struct collection *collection)
{
    setsid();
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    start_finisher(collection);
    collect_in_background(&collection->collector);
    collector_end(&collection->collector);
    arena_destroy(&collection->collector.arena);
    stop_finisher(collection);
    /* If the name has passed to a later recording, that one's report must be left alone. */
    if (collection->last && is_in_place(collection->last))
        finish_quietly(collection->last, &collection->options, NULL);
    _exit(0);
}

/* A daemon outlives the command that started it. Returns whether it is still being recorded. */
static bool hand_over(struct collection *collection, const char *survivors, GPtrArray *problems)
{
    const struct capture_file *file = collection->collector.common_file;
    stop_finisher(collection);
    pid_t pid = file && file->stream >= 0 ? -1 : fork();
    if (pid == 0)
        go_on_in_background(collection);
    if (pid > 0) {
        complain("still running: %s. The recording goes on in the background until they end, or "
                 "until `kill %d`",
                 survivors, pid);
    } else {
        g_ptr_array_add(problems, g_strdup_printf("these were still running, and were recorded no "
                                                  "further: %s",
                                                  survivors));
        start_finisher(collection);
    }
    return pid > 0;
}

static bool sum_up_many(const struct collection *collection, const GPtrArray *problems,
                        bool goes_on)
{
    const GPtrArray *failures = collection->failures;
    for (size_t i = 0; i < problems->len; i++)
        complain("%s%s", is_information(problems->pdata[i]) ? "" : "warning: ",
                 (const char *)problems->pdata[i]);
    for (size_t i = 0; i < failures->len; i++)
        complain("%s", (const char *)failures->pdata[i]);
    if (failures->len > 0 || goes_on)
        return failures->len == 0;
    if (collection->written == 0)
        complain("nothing was recorded");
    else
        complain("wrote %u %s named %s", collection->written,
                 collection->written == 1 ? "file" : "files", collection->as_typed);
    return collection->written > 0;
}

bool collection_end(struct collection *collection, const struct command_outcome *outcome,
                    bool may_go_on)
{
    struct collector *collector = &collection->collector;
    collector_pause(collector);
    g_autofree char *survivors = may_go_on ? collector_survivors(collector, true) : NULL;
    g_autoptr(GPtrArray) problems = collector_take_problems(collector);
    bool goes_on = collection->goes_on = survivors && hand_over(collection, survivors, problems);
    if (!goes_on) {
        collector_end(collector);
        arena_destroy(&collector->arena);
    }
    stop_finisher(collection);
    if (!names_one_file(&collection->options)) {
        if (outcome->obstacle && !outcome->is_observed)
            complain("warning: %s, so it was not sampled", outcome->obstacle);
        return sum_up_many(collection, problems, goes_on);
    }
    bool is_written = finish_and_sum_up(goes_on ? collector->common_file : collection->last,
                                        &collection->options, outcome, problems);
    /* A pusher leaves a file alone while it is open. */
    g_clear_pointer(&collection->last, capture_file_free);
    return is_written;
}
