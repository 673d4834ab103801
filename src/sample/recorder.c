#include "sample/handler/kernel.h"
#include "sample/stream.h"
#include "sample/system.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FULL_CHUNK_SIZE = 64 << 10,
    CHUNKS_PER_DICTIONARY = 1024,
    SAMPLES_PER_ENTRY = 8,
    ENTRIES_BESIDE_FRAMES = 3, /* a metric, a context and a truncation */
    BRANCHES_PER_RECORD = 1024
};

/* The linker's name for the header of the file that holds this code. */
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

struct recorder *recorder_create(const char *path)
{
    struct recorder *recorder = map_memory(sizeof *recorder);
    if (!recorder)
        return NULL;
    chunk_init(&recorder->chunk, recorder->bytes, sizeof recorder->bytes);
    snprintf(recorder->path, sizeof recorder->path, "%s", path);
    recorder->fd = -1;
    recorder->pid = (uint32_t)getpid();
    recorder->parent_pid = (uint32_t)getppid();
    recorder->stream = (uint32_t)random_number();
    recorder->machine = __ehdr_start.e_machine;
    recorder->start_ns = read_clock(CLOCK_MONOTONIC);
    recorder->start_real_ns = read_clock(CLOCK_REALTIME);
    ssize_t size =
        read_small_file("/proc/thread-self/cmdline", recorder->arguments, MAX_ARGUMENT_BYTES);
    recorder->argument_bytes = size > 0 ? (size_t)size : 0;
    return recorder;
}

void recorder_destroy(struct recorder *recorder)
{
    if (recorder)
        munmap(recorder, sizeof *recorder);
}

void recorder_use_descriptor(struct recorder *recorder, int fd)
{
    recorder->fd = fd;
}

void recorder_count_start_up(struct recorder *recorder, uint64_t cpu_ns)
{
    recorder->start_up_ns = cpu_ns;
}

static int append_chunk(struct recorder *recorder)
{
    int fd = recorder->fd;
    if (fd < 0 && (fd = open(recorder->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)) < 0)
        return -errno;
    int result =
        chunk_write(&recorder->chunk, fd, recorder->pid, recorder->stream, recorder->generation);
    if (fd != recorder->fd)
        close(fd);
    return result;
}

static void put_counters(struct chunk *chunk, const struct recorder_counters *counters)
{
    if (!(counters->dropped | counters->walk_ns | counters->reentries | counters->backoffs))
        return;
    chunk_begin_record(chunk, RECORD_COUNTERS);
    chunk_put_number(chunk, counters->dropped);
    chunk_put_number(chunk, counters->walk_ns);
    chunk_put_number(chunk, counters->reentries);
    chunk_put_number(chunk, counters->backoffs);
    chunk_end_record(chunk);
}

static void write_chunk(struct recorder *recorder)
{
    put_counters(&recorder->chunk, &recorder->counters);
    if (chunk_is_empty(&recorder->chunk))
        return;
    int result = recorder->is_broken ? recorder->error : append_chunk(recorder);
    if (result == 0) {
        recorder->tally.written += recorder->samples_in_chunk;
        recorder->counters = (struct recorder_counters){0};
    } else {
        recorder->error = result;
        recorder->is_broken = true;
        recorder->tally.lost += recorder->samples_in_chunk;
        recorder->counters.dropped += recorder->samples_in_chunk;
        recorder->tally.lost_cpu_ns += recorder->cpu_ns_in_chunk;
    }
    chunk_init(&recorder->chunk, recorder->bytes, sizeof recorder->bytes);
    recorder->chunk_count++;
    recorder->last_time_us = recorder->last_weight = 0;
    recorder->samples_in_chunk = recorder->cpu_ns_in_chunk = 0;
}

void stream_break_if_full(struct recorder *recorder)
{
    if (recorder->chunk.size >= FULL_CHUNK_SIZE)
        write_chunk(recorder);
}

static void put_process(struct recorder *recorder)
{
    struct chunk *chunk = &recorder->chunk;
    const char *first = recorder->arguments, *end = first + recorder->argument_bytes;
    size_t count = 0;
    for (const char *argument = first; argument < end; argument += strlen(argument) + 1)
        count++;
    chunk_begin_record(chunk, RECORD_PROCESS);
    chunk_put_number(chunk, recorder->parent_pid);
    chunk_put_number(chunk, recorder->start_real_ns);
    chunk_put_number(chunk, recorder->machine);
    chunk_put_number(chunk, count);
    for (const char *argument = first; argument < end; argument += strlen(argument) + 1)
        chunk_put_string(chunk, argument);
    chunk_put_number(chunk, recorder->start_up_ns);
    chunk_end_record(chunk);
}

/* A new dictionary bounds what damage can cost, but repeats every definition. */
static bool has_served_its_time(const struct recorder *recorder)
{
    return recorder->chunk_count >= CHUNKS_PER_DICTIONARY &&
           recorder->sample_count / SAMPLES_PER_ENTRY >= recorder->dictionary.count;
}

/* Leaves a sound dictionary with this many free entries, and a chunk with room. */
static void make_room(struct recorder *recorder, size_t entries)
{
    stream_break_if_full(recorder);
    if (recorder->is_broken || has_served_its_time(recorder) ||
        recorder->dictionary.count + entries > DICTIONARY_CAPACITY) {
        write_chunk(recorder);
        dictionary_clear(&recorder->dictionary);
        recorder->generation++;
        recorder->is_broken = recorder->is_introduced = false;
        recorder->chunk_count = recorder->context_count = recorder->metric_count = 0;
        recorder->watched_count = recorder->sample_count = 0;
    }
    if (!recorder->is_introduced)
        put_process(recorder);
    recorder->is_introduced = true;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
    while (*text++);
    return mix_bits(hash);
}

/* Where the id for this key is kept; 0 while it has none. */
static uint32_t *id_of(struct recorder *recorder, struct dictionary_key key)
{
    struct dictionary *dictionary = &recorder->dictionary;
    uint32_t number = dictionary_find(dictionary, &key);
    return &dictionary->entries[number ? number : dictionary_add(dictionary, &key)].value;
}

static uint32_t define_metric(struct recorder *recorder, const struct sigwalk_sample *sample,
                              uint64_t period)
{
    uint64_t hash = hash_text(0, sample->metric);
    uint32_t *id = id_of(recorder, (struct dictionary_key){hash, 0, KEY_METRIC});
    if (!*id) {
        struct chunk *chunk = &recorder->chunk;
        chunk_begin_record(chunk, RECORD_METRIC);
        chunk_put_number(chunk, *id = ++recorder->metric_count);
        chunk_put_string(chunk, sample->metric);
        chunk_put_string(chunk, sample->unit);
        chunk_put_number(chunk, period);
        chunk_end_record(chunk);
    }
    return *id;
}

static uint32_t define_context(struct recorder *recorder, const struct sigwalk_sample *sample,
                               uint32_t metric)
{
    const char *name = sample->thread_name ? sample->thread_name : "";
    uint64_t hash = hash_text(mix_bits((uint64_t)metric << 8 | sample->kind), name);
    for (size_t i = 0; i < 2 * sample->label_count; i++)
        hash = hash_text(hash, sample->labels[i]);
    uint32_t tid = (uint32_t)sample->tid;
    uint32_t *id = id_of(recorder, (struct dictionary_key){hash, tid, KEY_CONTEXT});
    if (!*id) {
        struct chunk *chunk = &recorder->chunk;
        chunk_begin_record(chunk, RECORD_CONTEXT);
        chunk_put_number(chunk, *id = ++recorder->context_count);
        chunk_put_number(chunk, metric);
        chunk_put_number(chunk, sample->kind);
        chunk_put_number(chunk, tid);
        chunk_put_string(chunk, name);
        chunk_put_number(chunk, sample->label_count);
        for (size_t i = 0; i < 2 * sample->label_count; i++)
            chunk_put_string(chunk, sample->labels[i]);
        chunk_end_record(chunk);
    }
    return *id;
}

static uint64_t stream_time_us(const struct recorder *recorder, uint64_t time_ns)
{
    return time_ns > recorder->start_ns ? (time_ns - recorder->start_ns) / 1000 : 0;
}

static void put_sample(struct recorder *recorder, const struct sigwalk_sample *sample,
                       uint32_t context, struct known_part known, uint64_t time_us)
{
    struct chunk *chunk = &recorder->chunk;
    if (known.new_frames) {
        chunk_begin_record(chunk, RECORD_STACK);
        known.node = stream_put_stack(recorder, sample, known);
        chunk_end_record(chunk);
    }
    chunk_put_byte(chunk, RECORD_SAMPLE);
    chunk_put_number(chunk, context);
    chunk_put_number(chunk, known.node);
    chunk_put_signed(chunk, (int64_t)(time_us - recorder->last_time_us));
    chunk_put_signed(chunk, (int64_t)(sample->weight - recorder->last_weight));
}

static void put_short_sample(struct recorder *recorder, const struct sigwalk_sample *sample,
                             uint32_t context, struct known_part known, uint64_t time_us)
{
    struct chunk *chunk = &recorder->chunk;
    bool fits_tag = context <= SHORT_CONTEXT;
    chunk_put_byte(chunk, (uint8_t)(SHORT_SAMPLE | (known.new_frames ? SHORT_HAS_STACK : 0) |
                                    (fits_tag ? context : 0)));
    if (!fits_tag)
        chunk_put_number(chunk, context);
    if (known.new_frames)
        stream_put_stack(recorder, sample, known);
    else
        chunk_put_number(chunk, known.node);
    chunk_put_number(chunk, time_us - recorder->last_time_us);
    chunk_put_number(chunk, sample->weight / NS_PER_US);
}

void recorder_add_sample(struct recorder *recorder, const struct sigwalk_sample *sample,
                         uint64_t period)
{
    make_room(recorder, 2 * sample->frame_count + ENTRIES_BESIDE_FRAMES);
    uint32_t context = define_context(recorder, sample, define_metric(recorder, sample, period));
    struct known_part known = stream_prepare_stack(recorder, sample);
    uint64_t time_us = stream_time_us(recorder, sample->time_ns);
    bool can_be_short = time_us >= recorder->last_time_us && sample->weight % NS_PER_US == 0;
    (can_be_short ? put_short_sample : put_sample)(recorder, sample, context, known, time_us);
    recorder->sample_count++;
    recorder->last_time_us = time_us;
    recorder->last_weight = sample->weight;
    recorder->samples_in_chunk += sample->kind == SIGWALK_SAMPLE_TAKEN;
    if (strcmp(sample->metric, "cpu") == 0)
        recorder->cpu_ns_in_chunk += sample->weight;
}

void recorder_add_counters(struct recorder *recorder, const struct recorder_counters *added)
{
    recorder->counters.dropped += added->dropped;
    recorder->counters.walk_ns += added->walk_ns;
    recorder->counters.reentries += added->reentries;
    recorder->counters.backoffs += added->backoffs;
}

void recorder_add_note(struct recorder *recorder, const char *text)
{
    make_room(recorder, 0);
    chunk_begin_record(&recorder->chunk, RECORD_NOTE);
    chunk_put_string(&recorder->chunk, text);
    chunk_end_record(&recorder->chunk);
}

void recorder_add_branches(struct recorder *recorder, int32_t tid, const struct sigwalk_frame *ends,
                           size_t count)
{
    for (size_t batch; count > 0; count -= batch, ends += 2 * batch) {
        batch = count < BRANCHES_PER_RECORD ? count : BRANCHES_PER_RECORD;
        make_room(recorder, 2 * batch);
        for (size_t i = 0; i < 2 * batch; i++)
            stream_define_owner(recorder, &ends[i]);
        chunk_begin_record(&recorder->chunk, RECORD_BRANCHES);
        chunk_put_number(&recorder->chunk, (uint32_t)tid);
        chunk_put_number(&recorder->chunk, batch);
        for (size_t i = 0; i < 2 * batch; i++)
            stream_put_frame(&recorder->chunk, &ends[i]);
        chunk_end_record(&recorder->chunk);
    }
}

int recorder_flush(struct recorder *recorder)
{
    if (recorder->is_broken || !recorder->is_introduced)
        make_room(recorder, 0);
    write_chunk(recorder);
    int error = recorder->error;
    recorder->error = recorder->is_broken ? error : 0;
    return error;
}

struct recorder_tally recorder_take_tally(struct recorder *recorder)
{
    struct recorder_tally tally = recorder->tally;
    recorder->tally = (struct recorder_tally){0};
    return tally;
}

int recorder_finish_for_exec(struct recorder *recorder, uint64_t cpu_ns)
{
    stream_rescue_deleted_modules(recorder);
    make_room(recorder, 0);
    chunk_begin_record(&recorder->chunk, RECORD_END);
    chunk_put_number(&recorder->chunk, stream_time_us(recorder, read_clock(CLOCK_MONOTONIC)));
    chunk_put_number(&recorder->chunk, cpu_ns);
    chunk_end_record(&recorder->chunk);
    return recorder_flush(recorder);
}

int recorder_finish(struct recorder *recorder)
{
    return recorder_finish_for_exec(recorder, 0);
}
