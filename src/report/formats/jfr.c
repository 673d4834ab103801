/* A Java Flight Recorder file of one chunk: header, metadata, constant pools, then events. */
#include "report/jfr/jfr.h"
#include "report/report.h"

#include <errno.h>
#include <inttypes.h>

enum { BLOCK_SIZE = 1 << 16, MAX_SAMPLES = 100 * 1000 * 1000, COMPRESSED_INTEGERS = 1 };

/* Big-endian. Ticks are nanoseconds since the start. */
struct chunk_header {
    char magic[4];
    uint16_t major, minor;
    uint64_t size, constants_offset, metadata_offset;
    uint64_t start_ns, duration_ns, start_ticks, ticks_per_second;
    uint32_t features;
} __attribute__((packed));

struct events {
    const struct profile *profile;
    const uint64_t *thread_keys;
    FILE *spool; /* the header needs their size, and they can outgrow memory */
    GByteArray *body, *event;
    const struct metric *of_execution; /* readers count these, so they can be of only one metric */
    const struct metric *off_cpu;      /* NULL without wall time */
    uint64_t *wall_owed;               /* by context: time short of a whole period */
};

static void spool_body(struct events *events, uint64_t times)
{
    jfr_put_event(events->event, events->body);
    for (; times; times--)
        fwrite(events->event->data, 1, events->event->len, events->spool);
    g_byte_array_set_size(events->body, 0);
    g_byte_array_set_size(events->event, 0);
}

static uint64_t thread_key(const struct events *events, const struct timed_sample *sample)
{
    return events->thread_keys[context_at(events->profile, sample->context)->thread->id];
}

static void start_event(struct events *events, enum jfr_type type, enum jfr_state state,
                        const struct timed_sample *sample)
{
    JFR_PUT_NUMBERS(events->body, type, jfr_ticks(events->profile, sample->time_ns),
                    thread_key(events, sample), sample->stack, state);
}

/* Readers weigh these by their count of periods. */
static void add_wall_event(const struct timed_sample *sample, void *data)
{
    struct events *events = data;
    const struct metric *metric = context_at(events->profile, sample->context)->metric;
    if (!is_off_cpu(metric) && !g_str_equal(metric->name, "cpu"))
        return;
    uint64_t *owed = &events->wall_owed[sample->context], period = events->off_cpu->period;
    *owed += sample->amount.weight;
    if (*owed < period)
        return;
    start_event(events, JFR_WALL_CLOCK_SAMPLE, is_off_cpu(metric) ? JFR_SLEEPING : JFR_RUNNABLE,
                sample);
    jfr_put_number(events->body, MIN(*owed / period, INT32_MAX));
    spool_body(events, 1);
    *owed %= period;
}

static void add_event(const struct timed_sample *sample, void *data)
{
    struct events *events = data;
    const struct metric *metric = context_at(events->profile, sample->context)->metric;
    /* Collapsed text has no times. */
    if (metric != events->of_execution && !is_off_cpu(metric) && sample->time_ns &&
        !g_str_equal(metric->name, "cpu")) {
        jfr_put_call_event(events->body, events->profile, sample, thread_key(events, sample));
        if (events->body->len)
            spool_body(events, 1);
    } else if (!sample->amount.samples) {
        start_event(events, JFR_UNSAMPLED, is_off_cpu(metric) ? JFR_SLEEPING : JFR_RUNNABLE,
                    sample);
        jfr_put_number(events->body, sample->amount.weight);
        spool_body(events, 1);
    } else if (!is_off_cpu(metric)) {
        start_event(events, JFR_EXECUTION_SAMPLE, JFR_DEFAULT_STATE, sample);
        spool_body(events, sample->amount.samples);
    }
}

static void add_setting(struct events *events, enum jfr_type of, const char *name,
                        const char *value)
{
    JFR_PUT_NUMBERS(events->body, JFR_SETTING, 0, of);
    jfr_put_string(events->body, name);
    jfr_put_string(events->body, value);
    spool_body(events, 1);
}

/* async-profiler's converter needs these for its heat maps and for OTLP. */
static void add_settings(struct events *events)
{
    if (events->of_execution) {
        g_autofree char *period = g_strdup_printf("%" PRIu64, events->of_execution->period);
        add_setting(events, JFR_EXECUTION_SAMPLE, "event", events->of_execution->name);
        add_setting(events, JFR_EXECUTION_SAMPLE, "interval", period);
    }
    if (events->off_cpu) {
        g_autofree char *period = g_strdup_printf("%" PRIu64, events->off_cpu->period);
        add_setting(events, JFR_WALL_CLOCK_SAMPLE, "wall", period);
    }
}

static const struct metric *execution_metric(const struct profile *profile)
{
    const struct metric *cpu = metric_named(profile, "cpu");
    for (guint i = 0; !(cpu && cpu->total.samples) && i < profile->metrics->len; i++) {
        const struct metric *metric = profile->metrics->pdata[i];
        if (g_str_equal(metric->unit, UNIT_COUNT) && metric->period && !is_of_calls(metric))
            return metric;
    }
    return cpu;
}

static void spool_events(const struct profile *profile, const uint64_t *thread_keys, FILE *spool)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    g_autoptr(GByteArray) event = g_byte_array_new();
    g_autofree uint64_t *wall_owed = g_new0(uint64_t, profile->contexts->len);
    struct events events = {.profile = profile,
                            .thread_keys = thread_keys,
                            .spool = spool,
                            .body = body,
                            .event = event,
                            .of_execution = execution_metric(profile),
                            .off_cpu = metric_named(profile, "off-cpu"),
                            .wall_owed = wall_owed};
    add_settings(&events);
    for (guint i = 0; i < profile->notes->len; i++) {
        JFR_PUT_NUMBERS(body, JFR_NOTE, 0);
        jfr_put_string(body, profile->notes->pdata[i]);
        spool_body(&events, 1);
    }
    profile_each_sample(profile, add_event, &events);
    /* These come last: Pyroscope's parser gives their count to any events that follow them. */
    if (events.off_cpu && events.off_cpu->period)
        profile_each_sample(profile, add_wall_event, &events);
}

static bool write_chunk(const struct profile *profile, FILE *spool, FILE *out)
{
    g_autofree uint64_t *thread_keys = jfr_thread_keys(profile);
    spool_events(profile, thread_keys, spool);
    off_t events_size = ftello(spool);
    if (fflush(spool) != 0 || ferror(spool) || fseeko(spool, 0, SEEK_SET) != 0)
        return false;

    g_autoptr(GByteArray) tables = g_byte_array_new();
    jfr_put_metadata(tables);
    size_t constants_offset = sizeof(struct chunk_header) + tables->len;
    jfr_put_constants(tables, profile, thread_keys);
    struct chunk_header header = {
        .magic = "FLR",
        .major = GUINT16_TO_BE(2),
        .size = GUINT64_TO_BE(sizeof header + tables->len + (uint64_t)events_size),
        .constants_offset = GUINT64_TO_BE(constants_offset),
        .metadata_offset = GUINT64_TO_BE(sizeof header),
        .start_ns = GUINT64_TO_BE(profile->start_ns),
        .duration_ns = GUINT64_TO_BE(profile->duration_ns),
        .ticks_per_second = GUINT64_TO_BE(1000000000),
        .features = GUINT32_TO_BE(COMPRESSED_INTEGERS),
    };
    fwrite(&header, sizeof header, 1, out);
    fwrite(tables->data, 1, tables->len, out);
    char block[BLOCK_SIZE];
    for (size_t size; (size = fread(block, 1, sizeof block, spool));)
        fwrite(block, 1, size, out);
    return !ferror(spool);
}

static bool write_jfr(const struct profile *profile,
                      G_GNUC_UNUSED const struct report_options *options, FILE *out, GError **error)
{
    if (profile->value.is_exact)
        return fail(error, "JFR holds samples, and a trace has none; use -f pprof or -f html");
    if (profile->totals.samples > MAX_SAMPLES)
        return fail(error, "JFR takes an event for each sample, and there are over 100 million; "
                           "filter the report, or use -f pprof");
    FILE *spool = tmpfile();
    bool written = spool && write_chunk(profile, spool, out);
    if (!written)
        fail(error, "cannot use a temporary file: %s", g_strerror(errno));
    if (spool)
        fclose(spool);
    return written;
}

const struct report_format jfr_format = {
    .name = "jfr",
    .ignores = "by sort limit kinds min value",
    .suffixes = ".jfr",
    .detail = DETAIL_THREADS | DETAIL_ALL_METRICS,
    .is_binary = true,
    .write = write_jfr,
};
