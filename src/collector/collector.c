#include "collector/collector.h"

#include "collector/proc.h"
#include "collector/visits.h"
#include "options/file_name.h"
#include "os/handler/kernel.h"
#include "writer/delivery.h"

#include <poll.h>
#include <string.h>

enum { MOST_NAMED = 5, NEWCOMER_PATIENCE_MS = 500, STRAGGLER_PATIENCE_MS = 150 };

static void set_gate(struct collector *collector, enum gate gate)
{
    collector->gate = gate;
    atomic_store(&collector->arena.header->gate, gate);
}

/* Returns whether it must be called again soon. */
static bool tend_observers(struct collector *collector, bool flushes)
{
    struct observers *observers = &collector->observers;
    g_autoptr(GPtrArray) problems = g_ptr_array_new();
    bool is_waiting = observers_tend(observers, &collector->arena, flushes,
                                     collector->gate != GATE_SHUT, problems);
    for (size_t i = 0; i < problems->len; i++)
        add_problem(collector, problems->pdata[i]);
    atomic_store(&collector->process_count, collector->processes->len + observers_count(observers));
    return is_waiting;
}

/* Ends each stream, or before the delay is over, leaves out what each process has used so far. */
static void end_turn(struct collector *collector, bool is_final)
{
    for (size_t i = 0; i < collector->processes->len; i++) {
        process_settle(process_at(collector, i), is_final);
        process_end_stream(process_at(collector, i), 0);
    }
    if (collector->common_file)
        capture_files_give_back(g_steal_pointer(&collector->common_file), 0);
}

static char *open_turn(struct collector *collector, uint64_t number)
{
    const struct options *options = collector->options;
    uint64_t start_ns = options->since_ns + options->delay_ns + number * options->loop_ns;
    collector->turn_start_ns = start_ns;
    capture_files_turn(&collector->files, number,
                       start_ns + read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC));
    char *problem = NULL;
    /* An empty file must not push the last one aside, as a loop ends. */
    if (!pattern_has(options->file, "p") && (number == 0 || collector->processes->len > 0))
        collector->common_file = capture_files_take(&collector->files, 0, &problem);
    return problem;
}

static void take_turn(struct collector *collector, uint64_t now_ns)
{
    const struct options *options = collector->options;
    uint64_t first_ns = options->since_ns + options->delay_ns;
    uint64_t number = options->loop_ns ? (now_ns - first_ns) / options->loop_ns : 0;
    if (collector->gate == GATE_NOT_YET && number == 0) {
        /* The first file has been open since the start. */
        struct capture_file *first = g_steal_pointer(&collector->common_file);
        end_turn(collector, false);
        collector->common_file = first;
    } else {
        end_turn(collector, false);
        char *problem = open_turn(collector, number);
        if (problem)
            add_problem(collector, problem);
    }
    set_gate(collector, GATE_OPEN);
    for (size_t i = 0; i < collector->processes->len; i++)
        begin_stream(collector, process_at(collector, i));
    collector->next_turn_ns =
        options->loop_ns ? first_ns + (number + 1) * options->loop_ns : UINT64_MAX;
}

static void shut(struct collector *collector)
{
    set_gate(collector, GATE_SHUT);
    end_turn(collector, true);
    collector->next_turn_ns = collector->end_ns = UINT64_MAX;
}

/* Does what is due, and returns when to be called again. */
static uint64_t tick(struct collector *collector, bool must_flush)
{
    uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
    uint64_t next_change_ns = MIN(collector->next_turn_ns, collector->end_ns);
    bool flushes = must_flush || now_ns >= MIN(collector->next_flush_ns, next_change_ns);
    visit_all(collector, now_ns, flushes);
    if (now_ns >= collector->end_ns)
        shut(collector);
    else if (now_ns >= collector->next_turn_ns)
        take_turn(collector, now_ns);
    if (flushes) {
        collector->next_flush_ns = now_ns + FLUSH_INTERVAL_NS;
        absentees_gather(&collector->absentees, collector->arena.header, now_ns, false);
        capture_files_finish_idle(&collector->files, now_ns);
    }
    if (tend_observers(collector, flushes))
        return now_ns + NS_PER_MS;
    return MIN(collector->next_flush_ns, MIN(collector->next_turn_ns, collector->end_ns));
}

static void *collect(void *data)
{
    struct collector *collector = data;
    atomic_uint *alarm = &collector->arena.header->alarm;
    arena_hold(&collector->arena);
    for (atomic_store(alarm, 0); !atomic_load(&collector->must_pause); atomic_store(alarm, 0)) {
        uint64_t next_ns = tick(collector, false), now_ns = read_clock(CLOCK_MONOTONIC);
        if (next_ns > now_ns)
            wait_on_shared(alarm, 0, next_ns - now_ns);
    }
    arena_let_go();
    return NULL;
}

bool collector_init(struct collector *collector, const struct options *options, int tmp,
                    capture_finisher *finish, void *finish_data)
{
    *collector = (struct collector){.options = options};
    if (!arena_create(&collector->arena, tmp))
        return false;
    capture_files_init(&collector->files, options, finish, finish_data);
    collector->processes = g_ptr_array_new();
    collector->by_channel = g_new0(struct recorded_process *, MAX_CHANNELS);
    collector->problems = g_ptr_array_new_with_free_func(g_free);
    set_gate(collector, options->delay_ns ? GATE_NOT_YET : GATE_OPEN);
    return true;
}

struct options collector_agent_options(const struct collector *collector)
{
    struct options theirs = *collector->options, usual;
    options_init(&usual);
    memcpy(theirs.file, usual.file, sizeof theirs.file);
    theirs.format[0] = '\0';
    theirs.delay_ns = theirs.duration_ns = theirs.loop_ns = 0;
    theirs.append = true;
    collector_address_format(&collector->arena.address, theirs.collector);
    return theirs;
}

char *collector_begin(struct collector *collector)
{
    const struct options *options = collector->options;
    uint64_t first_ns = options->since_ns + options->delay_ns;
    collector->end_ns = options->duration_ns ? first_ns + options->duration_ns : UINT64_MAX;
    collector->next_turn_ns = options->delay_ns  ? first_ns
                              : options->loop_ns ? first_ns + options->loop_ns
                                                 : UINT64_MAX;
    return open_turn(collector, 0);
}

void collector_run(struct collector *collector)
{
    atomic_store(&collector->must_pause, false);
    collector->thread = g_thread_new("collector", collect, collector);
}

void collector_pause(struct collector *collector)
{
    atomic_store(&collector->must_pause, true);
    atomic_store(&collector->arena.header->alarm, 1);
    wake_shared_waiters(&collector->arena.header->alarm);
    g_thread_join(collector->thread);
    tick(collector, true);
}

bool collector_serve(struct collector *collector, int fd, int timeout_ms)
{
    const int *mailboxes = collector->arena.mailboxes;
    struct pollfd watched[] = {
        {mailboxes[0], POLLIN, 0}, {mailboxes[1], POLLIN, 0}, {fd, POLLIN, 0}};
    poll(watched, G_N_ELEMENTS(watched), timeout_ms);
    for (size_t i = 0; i < ARENA_MAILBOXES; i++)
        if (watched[i].revents)
            arena_serve(&collector->arena, mailboxes[i]);
    return watched[ARENA_MAILBOXES].revents;
}

static unsigned count_observed(const struct collector *collector)
{
    unsigned count = 0;
    for (size_t i = 0; i < collector->processes->len; i++)
        count += process_at(collector, i)->owner->observer != 0;
    return count;
}

/* In the order in which a starting process passes these. */
static bool expects_newcomer(struct collector *collector)
{
    struct arena_header *arena = collector->arena.header;
    return absentees_gather(&collector->absentees, arena, read_clock(CLOCK_MONOTONIC), false) ||
           (int)atomic_load(&arena->newcomers) > 0 ||
           observers_count(&collector->observers) > count_observed(collector);
}

static char *name_processes(struct collector *collector)
{
    g_autoptr(GString) names = g_string_new("");
    size_t count = 0;
    for (size_t i = 0; collector->gate != GATE_SHUT && i < collector->processes->len; i++) {
        const struct recorded_process *process = process_at(collector, i);
        pid_t pid =
            process->pid ? process->pid : find_channel_owner(&collector->arena, process->index, 0);
        pid_t writer = process->owner->observer ? process->owner->observer : pid;
        if (pid && still_owns_channel(writer, &collector->arena, process->index) &&
            count++ < MOST_NAMED)
            g_string_append_printf(names, "%s%s (%d)", names->len ? ", " : "",
                                   process_name(process), pid);
    }
    if (count > MOST_NAMED)
        g_string_append_printf(names, " and %zu more", count - MOST_NAMED);
    return count ? g_strdup(names->str) : NULL;
}

/* A process is in no list while it calls exec, so a look counts only if none did that meanwhile. */
char *collector_survivors(struct collector *collector, bool waits_for_stragglers)
{
    atomic_uint *claims = &collector->arena.header->claims;
    for (uint64_t start_ns = read_clock(CLOCK_MONOTONIC);; collector_serve(collector, -1, 5)) {
        uint64_t waited_ms = (read_clock(CLOCK_MONOTONIC) - start_ns) / NS_PER_MS;
        unsigned claims_before = atomic_load(claims);
        bool is_changing = expects_newcomer(collector);
        tick(collector, true);
        char *names = name_processes(collector);
        is_changing |=
            expects_newcomer(collector) || (!names && atomic_load(claims) != claims_before);
        bool may_end = collector->processes->len > 0 && waited_ms < STRAGGLER_PATIENCE_MS;
        bool may_join = is_changing && waited_ms < NEWCOMER_PATIENCE_MS;
        if (collector->gate == GATE_SHUT || (names && !waits_for_stragglers) ||
            (!may_end && !may_join))
            return names;
        g_free(names);
    }
}

GPtrArray *collector_take_problems(struct collector *collector)
{
    struct arena_header *arena = collector->arena.header;
    absentees_gather(&collector->absentees, arena, 0, true);
    absentees_describe(&collector->absentees, collector->problems);
    if (atomic_compare_exchange_strong(&arena->problem_phase, &(unsigned){ANNOUNCEMENT_MADE},
                                       ANNOUNCEMENT_BUSY))
        add_problem(collector, g_strndup(arena->problem, sizeof arena->problem));
    unsigned refusals = atomic_exchange(&arena->refusals, 0);
    if (refusals)
        add_problem(collector, g_strdup_printf("%u processes were not sampled: only %u can be at "
                                               "once, and each needs 9 MiB of address space",
                                               refusals, collector->arena.channel_count));
    GPtrArray *problems = collector->problems;
    collector->problems = g_ptr_array_new_with_free_func(g_free);
    return problems;
}

void collector_end(struct collector *collector)
{
    shut(collector);
    capture_files_turn(&collector->files, 0, 0);
    observers_finish(&collector->observers);
}
