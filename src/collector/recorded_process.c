#include "collector/recorded_process.h"

#include "collector/proc.h"
#include "os/handler/kernel.h"

#include <string.h>

/* A thread's next sample stands for its time since the last, which under load can be this long. */
#define OWED_TO_SAMPLES_NS (200 * NS_PER_MS)
#define SUSPICIOUS_GROWTH_NS (20 * NS_PER_MS)

/* Two readings of the difference between two clocks agree far better than this. */
#define LEAST_CLOCK_OFFSET_NS (50 * NS_PER_MS)

/* Looking at threads gets at most one part in so many of a CPU. */
enum { LOOK_SHARE = 200, MOST_THREAD_NAMES = 1 << 17 };

static uint64_t real_time_offset_ns(void)
{
    return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC);
}

static struct channel_owner *copy_owner(const struct channel_header *header)
{
    size_t size = MIN(header->owner.text_size, sizeof header->owner.text);
    struct channel_owner *owner = g_new0(struct channel_owner, 1);
    memcpy(owner, &header->owner, offsetof(struct channel_owner, text) + size);
    owner->text_size = (uint32_t)size;
    owner->text[sizeof owner->text - 1] = '\0';
    return owner;
}

static const char *arguments_of(const struct channel_owner *owner, size_t *size)
{
    size_t path_size = MIN(strlen(owner->text) + 1, owner->text_size);
    *size = MIN(owner->text_size - path_size, MAX_ARGUMENT_BYTES - 1);
    return owner->text + path_size;
}

struct recorded_process *process_open(const struct arena *arena, uint32_t index, uint32_t claim)
{
    struct channel_header *header = arena_view_channel(arena, index);
    if (!header)
        return NULL;
    struct recorded_process *process = g_new0(struct recorded_process, 1);
    const struct channel_owner *owner = process->owner = copy_owner(header);
    process->index = index;
    process->claim = claim;
    process->header = header;
    process->watch = (struct thread_watch){.arena = arena, .channel = index};
    process->pid = owner->has_other_pid_namespace ? find_channel_owner(arena, index, owner->pid)
                                                  : MAX(owner->pid, 0);
    uint64_t offset_ns = owner->start_real_ns - owner->start_ns - real_time_offset_ns();
    if (offset_ns + LEAST_CLOCK_OFFSET_NS > 2 * LEAST_CLOCK_OFFSET_NS)
        process->clock_offset_ns = offset_ns;
    process->cpu_ns = process->reported_cpu_ns = owner->start_cpu_ns;
    process->thread_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    channel_reader_init(&process->reader, header, process->pid, owner->text);
    return process;
}

void process_close(struct recorded_process *process, const struct arena *arena)
{
    /* Its files are let go first: once it has ended, its parent may unmount them. */
    channel_reader_release(&process->reader);
    arena_release_channel(arena, process->index, process->header);
    ledger_clear(&process->ledger);
    thread_watch_release(&process->watch);
    g_hash_table_unref(process->thread_names);
    g_free(process->owner);
    g_free(process);
}

const char *process_name(const struct recorded_process *process)
{
    return base_name(process->owner->text);
}

void process_begin_stream(struct recorded_process *process, struct capture_file *file,
                          uint64_t start_ns)
{
    const struct channel_owner *owner = process->owner;
    if (!(process->encoder = encoder_create("", &process->reader.code.lookup))) {
        file->error = ENOMEM;
        capture_files_give_back(file, start_ns);
        return;
    }
    process->file = file;
    process->notes_written = 0;
    encoder_use_descriptor(process->encoder, file->fd);

    struct process_image *image = encoder_image(process->encoder);
    uint64_t own_start_ns = owner->start_ns + process->clock_offset_ns;
    image->pid = MAX((uint32_t)owner->pid, 1);
    image->parent_pid = (uint32_t)owner->parent_pid;
    image->machine = owner->machine;
    image->start_ns = MAX(start_ns, own_start_ns);
    image->start_real_ns = image->start_ns + real_time_offset_ns();
    if (owner->counts_start_up && !process->has_had_stream)
        image->start_up_ns = owner->start_cpu_ns;
    const char *arguments = arguments_of(owner, &image->argument_bytes);
    memcpy(image->arguments, arguments, image->argument_bytes);
    encode_held_blocks(process->encoder, &process->ledger, process->reader.metrics);
}

/* A process does not open /proc to name its other threads, in case it is in a sandbox. */
static void name_thread(struct recorded_process *process, struct event *event)
{
    void *tid = GINT_TO_POINTER(event->tid);
    const char *last = g_hash_table_lookup(process->thread_names, tid);
    event->thread_name[THREAD_NAME_SIZE - 1] = '\0';
    if (event->kind == SIGWALK_SAMPLE_TAKEN && g_strcmp0(last, event->thread_name) != 0) {
        if (g_hash_table_size(process->thread_names) == MOST_THREAD_NAMES)
            g_hash_table_remove_all(process->thread_names);
        g_hash_table_insert(process->thread_names, tid, g_strdup(event->thread_name));
    }
    if (event->thread_name[0] || event->tid == 0)
        return;
    g_autofree char *name = read_proc(process->pid, "task/%d/comm", event->tid);
    g_strlcpy(event->thread_name, name ? g_strchomp(name) : last ? last : "", THREAD_NAME_SIZE);
}

static void encode(struct recorded_process *process, struct event *event,
                   const struct metric_info *metric)
{
    struct labelled_sample made;
    sample_from_event(
        &made, event, metric,
        (struct hidden_code){process->owner->hidden_start, process->owner->hidden_end});
    if (event->id && metric->live_name[0] && process->loops)
        ledger_apply(&process->ledger, event);
    if (process->encoder && event->kind == EVENT_BLOCK_CHANGE)
        encode_block_change(process->encoder, event, metric);
    else if (process->encoder && event->weight)
        encode_sample(process->encoder, &made.sample, event, metric);
}

static void deliver(struct recorded_process *process, struct event *event)
{
    const struct metric_info *metric = &process->reader.metrics[event->metric];
    if (strcmp(metric->name, "cpu") == 0) {
        process->reported_cpu_ns += event->weight;
        uint64_t repaid_ns =
            event->kind == SIGWALK_SAMPLE_TAKEN ? 0 : MIN(event->weight, process->advanced_cpu_ns);
        process->advanced_cpu_ns -= repaid_ns;
        event->weight -= repaid_ns;
    }
    name_thread(process, event);
    encode(process, event, metric);
}

void process_drain(struct recorded_process *process)
{
    struct channel_reader *reader = &process->reader;
    uint64_t end = atomic_load(&process->header->positions.head);
    for (struct event *event; (event = channel_reader_next(reader, end));) {
        event->time_ns += process->clock_offset_ns;
        deliver(process, event);
    }
    queue_rewind(&reader->queue);
    for (unsigned metric = 0; metric < MAX_METRICS; metric++) {
        _Atomic uint64_t *dropped = &process->header->counters.dropped_weight[metric];
        if (reader->metrics[metric].name[0] && atomic_load(dropped))
            deliver(process, &(struct event){.kind = SIGWALK_SAMPLE_DROPPED,
                                             .metric = (uint8_t)metric,
                                             .time_ns = read_clock(CLOCK_MONOTONIC),
                                             .weight = atomic_exchange(dropped, 0)});
    }
}

static const struct metric_info *cpu_metric(const struct recorded_process *process)
{
    static const struct metric_info undefined = {.name = "cpu", .unit = "nanoseconds"};
    for (size_t i = 0; i < MAX_METRICS; i++)
        if (strcmp(process->reader.metrics[i].name, undefined.name) == 0)
            return &process->reader.metrics[i];
    return &undefined;
}

static void add_cpu_time(struct recorded_process *process, enum sigwalk_sample_kind kind,
                         uint64_t ns)
{
    struct event event = {
        .kind = (uint8_t)kind, .time_ns = read_clock(CLOCK_MONOTONIC), .weight = ns};
    encode(process, &event, cpu_metric(process));
}

static void add_counters_and_notes(struct recorded_process *process)
{
    GPtrArray *notes = process->reader.notes;
    encode_called_metrics(process->encoder, process->reader.metrics);
    const char *warning =
        encode_counters(process->encoder, &process->header->counters, &process->counters_written);
    if (warning && !g_ptr_array_find_with_equal_func(notes, warning, g_str_equal, NULL))
        g_ptr_array_add(notes, g_strdup(warning));
    for (; process->notes_written < notes->len; process->notes_written++)
        encoder_add_note(process->encoder, notes->pdata[process->notes_written]);
}

/* If the disk recovers, the capture learns what it missed. */
static void count_outcome(struct recorded_process *process, int result)
{
    struct encoder_tally tally = encoder_take_tally(process->encoder);
    if (result == 0)
        return;
    process->file->error = process->file->error ? process->file->error : -result;
    process->notes_written = 0;
    add_cpu_time(process, SIGWALK_SAMPLE_DROPPED, tally.lost_cpu_ns);
}

void process_flush(struct recorded_process *process)
{
    if (!process->encoder)
        return;
    add_counters_and_notes(process);
    count_outcome(process, encoder_flush(process->encoder));
}

void process_end_stream(struct recorded_process *process, uint64_t cpu_ns_at_exec)
{
    process->has_had_stream = true;
    if (!process->encoder)
        return;
    add_counters_and_notes(process);
    count_outcome(process, encoder_finish_for_exec(process->encoder, cpu_ns_at_exec));
    g_clear_pointer(&process->encoder, encoder_destroy);
    capture_files_give_back(process->file, read_clock(CLOCK_MONOTONIC));
}

static uint64_t unreported_cpu_ns(const struct recorded_process *process)
{
    uint64_t known_ns = process->reported_cpu_ns + process->advanced_cpu_ns;
    return process->owner->measures_cpu_time && process->cpu_ns > known_ns
               ? process->cpu_ns - known_ns
               : 0;
}

/* With an event that counts, CPU time says only that something ran. */
static void look_for_threads(struct recorded_process *process, uint64_t now_ns)
{
    uint64_t unreported_ns = process->cpu_ns - MIN(process->cpu_ns, process->reported_cpu_ns);
    if (process->owner->finds_own_threads || !process->owner->signal ||
        now_ns < process->next_look_ns ||
        unreported_ns < process->unreported_at_last_look_ns + SUSPICIOUS_GROWTH_NS)
        return;
    uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    thread_watch_look(&process->watch, process->pid, process->header, process->owner,
                      process->thread_names);
    process->unreported_at_last_look_ns = unreported_ns;
    process->next_look_ns = now_ns + LOOK_SHARE * (read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns);
}

bool process_check(struct recorded_process *process, uint64_t now_ns)
{
    if (!process->pid)
        return true;
    if (!read_process_clock(process->pid, &process->cpu_ns)) {
        process->pid = process->reader.code.pid = 0;
        return false;
    }
    /* The time of a pause is left out of the profile. */
    if (atomic_load(&process->header->is_paused))
        process->reported_cpu_ns += unreported_cpu_ns(process);
    if (process->encoder)
        look_for_threads(process, now_ns);
    return true;
}

void process_settle(struct recorded_process *process, bool is_final)
{
    uint64_t unreported_ns = unreported_cpu_ns(process);
    uint64_t owed_ns = is_final ? 0 : OWED_TO_SAMPLES_NS + 2 * cpu_metric(process)->period;
    if (unreported_ns <= owed_ns)
        return;
    process->advanced_cpu_ns += unreported_ns - owed_ns;
    add_cpu_time(process, SIGWALK_SAMPLE_UNSAMPLED, unreported_ns - owed_ns);
}
