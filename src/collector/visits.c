#include "collector/visits.h"

#include "os/handler/kernel.h"

#include <stdlib.h>

enum { MOST_PROBLEMS = 32 };

void add_problem(struct collector *collector, char *text)
{
    GPtrArray *all = collector->problems;
    if (all->len < MOST_PROBLEMS && !g_ptr_array_find_with_equal_func(all, text, g_str_equal, NULL))
        g_ptr_array_add(all, text);
    else
        g_free(text);
}

static unsigned channel_word(const struct collector *collector, uint32_t index)
{
    return atomic_load(&collector->arena.header->channels[index]);
}

void begin_stream(struct collector *collector, struct recorded_process *process)
{
    char *problem = NULL;
    if (process->is_superseded)
        return;
    struct capture_file *file =
        capture_files_take(&collector->files, process->owner->pid, &problem);
    if (file)
        process_begin_stream(process, file, collector->turn_start_ns);
    else
        add_problem(collector, problem);
    process->loops = collector->options->loop_ns > 0;
}

static int compare_claims(const void *left, const void *right)
{
    return (int)(*(struct recorded_process *const *)left)->claim -
           (int)(*(struct recorded_process *const *)right)->claim;
}

/* A reader takes the streams of one pid in the order of the file, so an image that has called exec
 * must come before its successor. */
static void meet_newcomers(struct collector *collector)
{
    const struct arena *arena = &collector->arena;
    uint32_t used = MIN(atomic_load(&arena->header->channels_used), arena->channel_count);
    guint known = collector->processes->len;
    for (uint32_t index = 0; index < used; index++) {
        unsigned word = channel_word(collector, index);
        if (collector->by_channel[index] || word % CHANNEL_PHASES < CHANNEL_OPEN)
            continue;
        if ((collector->by_channel[index] = process_open(arena, index, word / CHANNEL_PHASES)))
            g_ptr_array_add(collector->processes, collector->by_channel[index]);
        else
            add_problem(collector, g_strdup("there was no memory to record some processes"));
    }
    if (collector->processes->len == known)
        return;
    collector->has_seen_process = true;
    qsort(collector->processes->pdata + known, collector->processes->len - known, sizeof(void *),
          compare_claims);
    for (size_t i = known; i < collector->processes->len && collector->gate == GATE_OPEN; i++)
        begin_stream(collector, process_at(collector, i));
}

static void retire(struct collector *collector, size_t index, uint64_t cpu_ns_at_exec)
{
    struct recorded_process *process = g_ptr_array_remove_index(collector->processes, (guint)index);
    if (process->reader.is_damaged)
        add_problem(collector, g_strdup_printf(
                                   "%s overwrote its queue of samples, so its later ones were lost",
                                   process_name(process)));
    process_end_stream(process, cpu_ns_at_exec);
    collector->by_channel[process->index] = NULL;
    process_close(process, &collector->arena);
}

/* As after an exec by a raw system call. */
static bool has_successor(const struct collector *collector, size_t index)
{
    const struct recorded_process *process = process_at(collector, index);
    for (size_t i = collector->processes->len; process->pid && --i > index;) {
        if (process_at(collector, i)->has_been_visited)
            break;
        if (process_at(collector, i)->pid == process->pid)
            return true;
    }
    return false;
}

/* An observer writes to its channel until it ends that, whatever has become of its process. */
static bool has_observer_gone(struct collector *collector, size_t index, uint64_t now_ns,
                              bool flushes)
{
    struct recorded_process *process = process_at(collector, index);
    if (!process->is_superseded && has_successor(collector, index)) {
        process_drain(process);
        process_settle(process, true);
        process_end_stream(process, process->reported_cpu_ns + process->advanced_cpu_ns);
        process->is_superseded = true;
    }
    if (flushes)
        process_check(process, now_ns);
    return flushes && !observer_is_running(process->owner->observer);
}

static bool has_process_gone(struct collector *collector, size_t index, uint64_t now_ns,
                             bool flushes)
{
    struct recorded_process *process = process_at(collector, index);
    if (process->owner->observer)
        return has_observer_gone(collector, index, now_ns, flushes);
    return has_successor(collector, index) || (flushes && !process_check(process, now_ns));
}

/* Returns false if the process has been retired. */
static bool visit(struct collector *collector, size_t index, uint64_t now_ns, bool flushes)
{
    struct recorded_process *process = process_at(collector, index);
    struct channel_header *header = process->header;
    /* These are read before the queue, so that nothing can have been added to it since. */
    bool has_ended = channel_word(collector, process->index) % CHANNEL_PHASES == CHANNEL_ENDED;
    bool has_gone = !has_ended && has_process_gone(collector, index, now_ns, flushes);
    unsigned flushes_asked = atomic_load(&header->flushes_asked);
    process_drain(process);
    if (has_gone)
        process_settle(process, true);
    if (has_ended || has_gone) {
        retire(collector, index,
               has_ended ? header->cpu_ns_at_exec
                         : process->reported_cpu_ns + process->advanced_cpu_ns);
        return false;
    }
    bool is_asked = flushes_asked != atomic_load(&header->flushes_done);
    if (flushes || is_asked)
        process_flush(process);
    if (is_asked) {
        atomic_store(&header->flushes_done, flushes_asked);
        wake_shared_waiters(&header->flushes_done);
    }
    process->has_been_visited = true;
    return true;
}

void visit_all(struct collector *collector, uint64_t now_ns, bool flushes)
{
    meet_newcomers(collector);
    for (size_t i = 0; i < collector->processes->len;)
        i += visit(collector, i, now_ns, flushes);
}
