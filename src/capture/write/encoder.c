#include "capture/write/encoder_state.h"
#include "os/handler/hash.h"
#include "os/handler/kernel.h"
#include "os/system.h"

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

struct encoder *encoder_create(const char *path, const struct code_lookup *lookup)
{
    struct encoder *encoder = map_memory(sizeof *encoder);
    if (!encoder)
        return NULL;
    chunk_init(&encoder->chunk, encoder->bytes, sizeof encoder->bytes);
    snprintf(encoder->path, sizeof encoder->path, "%s", path);
    encoder->fd = -1;
    encoder->lookup = lookup;
    encoder->stream = (uint32_t)random_number();
    encoder->image.start_ns = read_clock(CLOCK_MONOTONIC);
    encoder->image.start_real_ns = read_clock(CLOCK_REALTIME);
    return encoder;
}

struct process_image *encoder_image(struct encoder *encoder)
{
    return &encoder->image;
}

void encoder_destroy(struct encoder *encoder)
{
    if (encoder)
        munmap(encoder, sizeof *encoder);
}

void encoder_use_descriptor(struct encoder *encoder, int fd)
{
    encoder->fd = fd;
}

static int append_chunk(struct encoder *encoder)
{
    int fd = encoder->fd;
    if (fd < 0 && (fd = open(encoder->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)) < 0)
        return -errno;
    int result =
        chunk_write(&encoder->chunk, fd, encoder->image.pid, encoder->stream, encoder->generation);
    if (fd != encoder->fd)
        close(fd);
    return result;
}

static void put_counters(struct chunk *chunk, const struct encoder_counters *counters)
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

static void write_chunk(struct encoder *encoder)
{
    put_counters(&encoder->chunk, &encoder->counters);
    if (chunk_is_empty(&encoder->chunk))
        return;
    int result = encoder->is_broken ? encoder->error : append_chunk(encoder);
    if (result == 0) {
        encoder->tally.written += encoder->samples_in_chunk;
        encoder->counters = (struct encoder_counters){0};
    } else {
        encoder->error = result;
        encoder->is_broken = true;
        encoder->tally.lost += encoder->samples_in_chunk;
        encoder->counters.dropped += encoder->samples_in_chunk;
        encoder->tally.lost_cpu_ns += encoder->cpu_ns_in_chunk;
    }
    chunk_init(&encoder->chunk, encoder->bytes, sizeof encoder->bytes);
    encoder->chunk_count++;
    encoder->last_time_us = encoder->last_weight = 0;
    encoder->samples_in_chunk = encoder->cpu_ns_in_chunk = 0;
}

void encoder_break_if_full(struct encoder *encoder)
{
    if (encoder->chunk.size >= FULL_CHUNK_SIZE)
        write_chunk(encoder);
}

static void put_process(struct encoder *encoder)
{
    struct chunk *chunk = &encoder->chunk;
    const char *first = encoder->image.arguments, *end = first + encoder->image.argument_bytes;
    size_t count = 0;
    for (const char *argument = first; argument < end; argument += strlen(argument) + 1)
        count++;
    chunk_begin_record(chunk, RECORD_PROCESS);
    chunk_put_number(chunk, encoder->image.parent_pid);
    chunk_put_number(chunk, encoder->image.start_real_ns);
    chunk_put_number(chunk, encoder->image.machine);
    chunk_put_number(chunk, count);
    for (const char *argument = first; argument < end; argument += strlen(argument) + 1)
        chunk_put_string(chunk, argument);
    chunk_put_number(chunk, encoder->image.start_up_ns);
    chunk_end_record(chunk);
}

/* A new dictionary bounds what damage can cost, but repeats every definition. */
static bool dictionary_is_due_for_renewal(const struct encoder *encoder)
{
    return encoder->chunk_count >= CHUNKS_PER_DICTIONARY &&
           encoder->sample_count / SAMPLES_PER_ENTRY >= encoder->dictionary.count;
}

/* Leaves a sound dictionary with this many free entries, and a chunk with room. */
static void make_room(struct encoder *encoder, size_t entries)
{
    encoder_break_if_full(encoder);
    if (encoder->is_broken || dictionary_is_due_for_renewal(encoder) ||
        encoder->dictionary.count + entries > DICTIONARY_CAPACITY) {
        write_chunk(encoder);
        dictionary_clear(&encoder->dictionary);
        encoder->generation++;
        encoder->is_broken = encoder->has_process_record = false;
        encoder->chunk_count = encoder->context_count = encoder->metric_count = 0;
        encoder->watched_count = encoder->sample_count = encoder->name_count = 0;
    }
    if (!encoder->has_process_record)
        put_process(encoder);
    encoder->has_process_record = true;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = hash_step(hash, (uint8_t)*text);
    while (*text++);
    return hash;
}

uint32_t *encoder_id_of(struct encoder *encoder, struct dictionary_key key)
{
    struct dictionary *dictionary = &encoder->dictionary;
    uint32_t number = dictionary_find(dictionary, &key);
    return &dictionary->entries[number ? number : dictionary_add(dictionary, &key)].value;
}

static uint32_t define_metric(struct encoder *encoder, const struct encoder_metric *metric)
{
    uint64_t hash = hash_text(0, metric->name);
    uint32_t *id = encoder_id_of(encoder, (struct dictionary_key){hash, 0, KEY_METRIC});
    if (!*id) {
        struct chunk *chunk = &encoder->chunk;
        chunk_begin_record(chunk, metric->series ? RECORD_LIVE_METRIC : RECORD_METRIC);
        chunk_put_number(chunk, *id = ++encoder->metric_count);
        chunk_put_string(chunk, metric->name);
        chunk_put_string(chunk, metric->unit);
        chunk_put_number(chunk, metric->period);
        if (metric->series)
            chunk_put_number(chunk, metric->series);
        chunk_end_record(chunk);
    }
    return *id;
}

void encoder_add_metric(struct encoder *encoder, const struct encoder_metric *metric)
{
    make_room(encoder, 1);
    define_metric(encoder, metric);
}

static uint32_t define_context(struct encoder *encoder, const struct sigwalk_sample *sample,
                               uint32_t metric)
{
    const char *name = sample->thread_name ? sample->thread_name : "";
    uint64_t hash = hash_text(hash_step(0, (uint64_t)metric << 8 | sample->kind), name);
    for (size_t i = 0; i < 2 * sample->label_count; i++)
        hash = hash_text(hash, sample->labels[i]);
    uint32_t tid = (uint32_t)sample->tid;
    uint32_t *id = encoder_id_of(encoder, (struct dictionary_key){hash, tid, KEY_CONTEXT});
    if (!*id) {
        struct chunk *chunk = &encoder->chunk;
        chunk_begin_record(chunk, RECORD_CONTEXT);
        chunk_put_number(chunk, *id = ++encoder->context_count);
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

static uint64_t stream_time_us(const struct encoder *encoder, uint64_t time_ns)
{
    return time_ns > encoder->image.start_ns ? (time_ns - encoder->image.start_ns) / 1000 : 0;
}

static uint32_t put_new_nodes(struct encoder *encoder, const struct sigwalk_sample *sample,
                              struct known_part known)
{
    if (known.new_frames) {
        chunk_begin_record(&encoder->chunk, RECORD_STACK);
        known.node = encoder_put_stack(encoder, sample, known);
        chunk_end_record(&encoder->chunk);
    }
    return known.node;
}

static void put_sample(struct encoder *encoder, const struct sigwalk_sample *sample,
                       uint32_t context, struct known_part known, uint64_t time_us)
{
    struct chunk *chunk = &encoder->chunk;
    known.node = put_new_nodes(encoder, sample, known);
    chunk_put_byte(chunk, RECORD_SAMPLE);
    chunk_put_number(chunk, context);
    chunk_put_number(chunk, known.node);
    chunk_put_signed(chunk, (int64_t)(time_us - encoder->last_time_us));
    chunk_put_signed(chunk, (int64_t)(sample->weight - encoder->last_weight));
}

static void put_short_sample(struct encoder *encoder, const struct sigwalk_sample *sample,
                             uint32_t context, struct known_part known, uint64_t time_us)
{
    struct chunk *chunk = &encoder->chunk;
    bool fits_tag = context <= SHORT_CONTEXT;
    chunk_put_byte(chunk, (uint8_t)(SHORT_SAMPLE | (known.new_frames ? SHORT_HAS_STACK : 0) |
                                    (fits_tag ? context : 0)));
    if (!fits_tag)
        chunk_put_number(chunk, context);
    if (known.new_frames)
        encoder_put_stack(encoder, sample, known);
    else
        chunk_put_number(chunk, known.node);
    chunk_put_number(chunk, time_us - encoder->last_time_us);
    chunk_put_number(chunk, sample->weight / NS_PER_US);
}

void encoder_add_sample(struct encoder *encoder, const struct sigwalk_sample *sample,
                        uint64_t period)
{
    make_room(encoder, 2 * sample->frame_count + ENTRIES_BESIDE_FRAMES);
    struct encoder_metric metric = {sample->metric, sample->unit, period, 0};
    uint32_t context = define_context(encoder, sample, define_metric(encoder, &metric));
    struct known_part known = encoder_prepare_stack(encoder, sample);
    if (sample->amount) {
        chunk_begin_record(&encoder->chunk, RECORD_AMOUNT);
        chunk_put_number(&encoder->chunk, sample->amount);
        chunk_put_number(&encoder->chunk, sample->block);
        chunk_end_record(&encoder->chunk);
    }
    uint64_t time_us = stream_time_us(encoder, sample->time_ns);
    bool can_be_short = time_us >= encoder->last_time_us && sample->weight % NS_PER_US == 0;
    (can_be_short ? put_short_sample : put_sample)(encoder, sample, context, known, time_us);
    encoder->sample_count++;
    encoder->last_time_us = time_us;
    encoder->last_weight = sample->weight;
    encoder->samples_in_chunk += sample->kind == SIGWALK_SAMPLE_TAKEN;
    if (strcmp(sample->metric, "cpu") == 0)
        encoder->cpu_ns_in_chunk += sample->weight;
}

void encoder_add_block(struct encoder *encoder, const struct encoder_metric *metric, uint64_t id,
                       const struct sigwalk_sample *sample)
{
    struct chunk *chunk = &encoder->chunk;
    make_room(encoder, 2 * sample->frame_count + ENTRIES_BESIDE_FRAMES);
    uint32_t context = define_context(encoder, sample, define_metric(encoder, metric));
    uint32_t node = put_new_nodes(encoder, sample, encoder_prepare_stack(encoder, sample));
    chunk_begin_record(chunk, RECORD_BLOCK);
    chunk_put_number(chunk, id);
    chunk_put_number(chunk, context);
    chunk_put_number(chunk, node);
    chunk_put_signed(chunk, (int64_t)(sample->time_ns - encoder->image.start_ns) / 1000);
    chunk_put_number(chunk, sample->weight);
    chunk_put_number(chunk, sample->amount);
    chunk_end_record(chunk);
}

void encoder_change_block(struct encoder *encoder, const struct encoder_metric *metric, uint64_t id,
                          uint64_t weight, uint64_t time_ns)
{
    struct chunk *chunk = &encoder->chunk;
    make_room(encoder, 1);
    uint32_t metric_id = define_metric(encoder, metric);
    chunk_begin_record(chunk, RECORD_BLOCK_CHANGE);
    chunk_put_number(chunk, id);
    chunk_put_number(chunk, metric_id);
    chunk_put_number(chunk, stream_time_us(encoder, time_ns));
    chunk_put_number(chunk, weight);
    chunk_end_record(chunk);
}

void encoder_add_counters(struct encoder *encoder, const struct encoder_counters *added)
{
    encoder->counters.dropped += added->dropped;
    encoder->counters.walk_ns += added->walk_ns;
    encoder->counters.reentries += added->reentries;
    encoder->counters.backoffs += added->backoffs;
}

void encoder_add_note(struct encoder *encoder, const char *text)
{
    make_room(encoder, 0);
    chunk_begin_record(&encoder->chunk, RECORD_NOTE);
    chunk_put_string(&encoder->chunk, text);
    chunk_end_record(&encoder->chunk);
}

void encoder_add_branches(struct encoder *encoder, int32_t tid, const struct sigwalk_frame *ends,
                          size_t count)
{
    for (size_t batch; count > 0; count -= batch, ends += 2 * batch) {
        batch = count < BRANCHES_PER_RECORD ? count : BRANCHES_PER_RECORD;
        make_room(encoder, 2 * batch);
        for (size_t i = 0; i < 2 * batch; i++)
            encoder_define_owner(encoder, &ends[i]);
        chunk_begin_record(&encoder->chunk, RECORD_BRANCHES);
        chunk_put_number(&encoder->chunk, (uint32_t)tid);
        chunk_put_number(&encoder->chunk, batch);
        for (size_t i = 0; i < 2 * batch; i++)
            encoder_put_frame(encoder, &ends[i]);
        chunk_end_record(&encoder->chunk);
    }
}

int encoder_flush(struct encoder *encoder)
{
    if (encoder->is_broken || !encoder->has_process_record)
        make_room(encoder, 0);
    write_chunk(encoder);
    int error = encoder->error;
    encoder->error = encoder->is_broken ? error : 0;
    return error;
}

struct encoder_tally encoder_take_tally(struct encoder *encoder)
{
    struct encoder_tally tally = encoder->tally;
    encoder->tally = (struct encoder_tally){0};
    return tally;
}

int encoder_finish_for_exec(struct encoder *encoder, uint64_t cpu_ns)
{
    encoder_rescue_deleted_modules(encoder);
    make_room(encoder, 0);
    chunk_begin_record(&encoder->chunk, RECORD_END);
    chunk_put_number(&encoder->chunk, stream_time_us(encoder, read_clock(CLOCK_MONOTONIC)));
    chunk_put_number(&encoder->chunk, cpu_ns);
    chunk_end_record(&encoder->chunk);
    return encoder_flush(encoder);
}

int encoder_finish(struct encoder *encoder)
{
    return encoder_finish_for_exec(encoder, 0);
}
