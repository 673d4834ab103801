/* The gzipped protobuf of `go tool pprof` and of fleet profilers. */
#include "profile/pprof/message.h"
#include "report/pprof/tables.h"
#include "report/report.h"

/* A sample's values are its count, its weight for each metric, then wall time if there is any. */
struct columns {
    size_t count;
    size_t samples, first_metric, wall; /* SIZE_MAX when absent */
};

static struct columns columns_of(const struct profile *profile)
{
    struct columns columns = {.samples = profile->value.is_exact ? SIZE_MAX : 0, .wall = SIZE_MAX};
    for (guint i = 0; i < profile->metrics->len; i++) {
        const struct metric *metric = profile->metrics->pdata[i];
        if (g_str_equal(metric->name, "samples"))
            columns.samples = SIZE_MAX;
        if (is_off_cpu(metric))
            columns.wall = 0;
    }
    columns.first_metric = columns.samples == 0;
    columns.count = columns.first_metric + profile->metrics->len;
    if (columns.wall == 0)
        columns.wall = columns.count++;
    return columns;
}

static Pprof__ValueType value_type(struct pprof *pprof, const char *name, const char *unit)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type = pprof_key(pprof, name);
    type.unit = pprof_key(pprof, unit);
    return type;
}

static void write_sample_type(struct pprof *pprof, const char *name, const char *unit)
{
    Pprof__ValueType type = value_type(pprof, name, unit);
    PPROF_WRITE_ONE(pprof, sample_type, &type);
}

/* Go's name for a metric. Where Java's and the native one would share it, Java's has it. */
static const char *type_name(const struct profile *profile, const char *name)
{
    static const struct {
        const char *java, *native, *of_go, *beside_java;
    } types[] = {{"alloc", "nativemem", "alloc_space", "native_alloc_space"},
                 {"live", "nativelive", "inuse_space", "native_inuse_space"},
                 {"lock", "nativelock", "delay", "native_delay"}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        const struct metric *java = metric_named(profile, types[i].java);
        bool is_javas = java && (java->total.weight || !metric_named(profile, types[i].native));
        if (g_str_equal(name, types[i].java) && is_javas)
            return types[i].of_go;
        if (g_str_equal(name, types[i].native))
            return is_javas ? types[i].beside_java : types[i].of_go;
    }
    return name;
}

static void write_header(struct pprof *pprof, const struct profile *profile, struct columns columns)
{
    Pprof__Profile header = PPROF__PROFILE__INIT;
    Pprof__ValueType period = value_type(pprof, profile->value.name, profile->value.unit);
    if (columns.samples != SIZE_MAX)
        write_sample_type(pprof, "samples", UNIT_COUNT);
    for (guint i = 0; i < profile->metrics->len; i++) {
        const struct metric *metric = profile->metrics->pdata[i];
        write_sample_type(pprof, type_name(profile, metric->name), metric->unit);
        if (metric->chosen && !header.period) {
            period = value_type(pprof, type_name(profile, metric->name), metric->unit);
            header.period = (int64_t)metric->period;
        }
    }
    if (columns.wall != SIZE_MAX)
        write_sample_type(pprof, "wall", UNIT_NANOSECONDS);

    g_autofree int64_t *comments = g_new(int64_t, profile->notes->len + profile->metrics->len + 1);
    if (*profile->command)
        comments[header.n_comment++] = pprof_string(pprof, profile->command);
    for (guint i = 0; i < profile->notes->len; i++)
        comments[header.n_comment++] = pprof_string(pprof, profile->notes->pdata[i]);
    for (guint i = 0; i < profile->metrics->len; i++) {
        const char *name = ((const struct metric *)profile->metrics->pdata[i])->name;
        g_autofree char *renamed = g_strconcat(type_name(profile, name), PPROF_RENAMED, name, NULL);
        if (!g_str_equal(type_name(profile, name), name))
            comments[header.n_comment++] = pprof_string(pprof, renamed);
    }
    header.comment = comments;
    header.period_type = &period;
    header.default_sample_type = pprof_key(pprof, type_name(profile, profile->value.name));
    header.time_nanos = (int64_t)profile->start_ns;
    header.duration_nanos = (int64_t)profile->duration_ns;
    pprof_write(pprof, &header);
}

static void add_label(struct pprof *pprof, GPtrArray *labels, const char *key, const char *value)
{
    Pprof__Label label = PPROF__LABEL__INIT;
    label.key = pprof_key(pprof, key);
    label.str = pprof_string(pprof, value);
    if (*value)
        g_ptr_array_add(labels, g_memdup2(&label, sizeof label));
}

/* Ids go as text: pprof takes a numeric label for a quantity, and scales it. */
static void add_id_label(struct pprof *pprof, GPtrArray *labels, const char *key, uint32_t id)
{
    g_autofree char *text = g_strdup_printf("%u", id);
    if (id)
        add_label(pprof, labels, key, text);
}

/* A pool's threads are numbered even in a file that has only one of them. */
static char *lasting_pool_name(const struct thread *thread)
{
    int size = (int)strlen(thread->pool);
    while (size > 0 && g_ascii_isdigit(thread->pool[size - 1]))
        size--;
    bool is_numbered = thread->pool[size] && strcmp(thread->pool, thread->process->name) != 0;
    return is_numbered ? g_strdup_printf("%.*s*", size, thread->pool) : g_strdup(thread->pool);
}

/* A store makes a series of each set of labels, so it gets no ids. */
static GPtrArray *labels_of(struct pprof *pprof, const struct context *context, bool for_store)
{
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    const struct thread *thread = context->thread;
    if (thread && for_store) {
        add_label(pprof, labels, "process", thread->process->name);
        g_autofree char *pool = lasting_pool_name(thread);
        add_label(pprof, labels, "thread", pool);
    } else if (thread && thread->process->pid) {
        add_label(pprof, labels, "process", thread->process->name);
        add_id_label(pprof, labels, "pid", thread->process->pid);
        add_label(pprof, labels, "thread", thread->name);
        add_id_label(pprof, labels, "tid", thread->tid);
    }
    for (uint32_t i = 0; i < context->label_count; i++)
        add_label(pprof, labels, context->labels[2 * i], context->labels[2 * i + 1]);
    return labels;
}

static void write_samples(struct pprof *pprof, const struct profile *profile,
                          struct columns columns, bool for_store)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < profile->contexts->len; i++)
        g_ptr_array_add(labels, labels_of(pprof, context_at(profile, i), for_store));

    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        const struct metric *metric = context_at(profile, tally->context)->metric;
        g_autofree int64_t *values = g_new0(int64_t, columns.count);
        values[columns.first_metric + metric->id] = (int64_t)tally->amount.weight;
        if (columns.samples != SIZE_MAX && (metric->chosen || !is_of_calls(metric)))
            values[columns.samples] = (int64_t)tally->amount.samples;
        if (columns.wall != SIZE_MAX && (is_off_cpu(metric) || g_str_equal(metric->name, "cpu")))
            values[columns.wall] = (int64_t)tally->amount.weight;
        pprof_locations(pprof, tally->stack, locations);

        const GPtrArray *own = labels->pdata[tally->context];
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        sample.n_location_id = locations->len;
        sample.location_id = (uint64_t *)locations->data;
        sample.n_value = columns.count;
        sample.value = values;
        sample.n_label = own->len;
        sample.label = (Pprof__Label **)own->pdata;
        PPROF_WRITE_ONE(pprof, sample, &sample);
    }
}

static bool write_pprof(const struct profile *profile, const struct report_options *options,
                        FILE *out, G_GNUC_UNUSED GError **error)
{
    struct pprof *pprof = pprof_open(profile, options->for_store, out);
    struct columns columns = columns_of(profile);
    write_header(pprof, profile, columns);
    write_samples(pprof, profile, columns, options->for_store);
    pprof_close(pprof);
    return true;
}

const struct report_format pprof_format = {
    .name = "pprof",
    .ignores = "by sort limit kinds min",
    .suffixes = ".pprof .pb.gz .pprof.gz .pb .prof",
    .detail = DETAIL_THREADS | DETAIL_LABELS | DETAIL_ALL_METRICS,
    .is_binary = true,
    .write = write_pprof,
};
