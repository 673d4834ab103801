#include "collector/channel_reader.h"

#include "options/options.h"

#include <string.h>

enum { MAX_NOTES = 64, MOST_TEXTS = 4, LONGEST_TEXTS = 1 << 18 };

void channel_reader_init(struct channel_reader *reader, struct channel_header *header, pid_t pid,
                         const char *program)
{
    *reader = (struct channel_reader){
        .queue = {(uint8_t *)header + CHANNEL_HEADER_SIZE, QUEUE_SIZE, &header->positions},
        .frames = {.header = header},
        .notes = g_ptr_array_new_with_free_func(g_free)};
    code_table_init(&reader->code, pid, program);
}

void channel_reader_release(struct channel_reader *reader)
{
    code_table_release(&reader->code);
    g_ptr_array_unref(reader->notes);
}

static bool is_sound_event(const struct channel_reader *reader, const struct event *event,
                           size_t size)
{
    if (size < sizeof *event ||
        (event->kind > SIGWALK_SAMPLE_DROPPED && event->kind != EVENT_BLOCK_CHANGE) ||
        event->frame_count > MAX_DEPTH_OPTION || event->label_count > SIGWALK_MAX_LABELS ||
        event->metric >= MAX_METRICS || !reader->metrics[event->metric].name[0] ||
        size < sizeof *event + event->frame_count * sizeof(struct sigwalk_frame) +
                   event->label_count * sizeof(struct label))
        return false;
    const struct sigwalk_frame *frames = (const struct sigwalk_frame *)(event + 1);
    for (size_t i = 0; i < event->frame_count; i++)
        if (frames[i].kind > SIGWALK_FRAME_INLINED ||
            frames[i].flags > (SIGWALK_FRAME_INTERRUPTED | SIGWALK_FRAME_GUESSED))
            return false;
    return true;
}

static bool split_texts(const char *next, const char *end, size_t count, const char **texts)
{
    for (size_t i = 0; i < count; i++) {
        const char *nul = next < end ? memchr(next, '\0', (size_t)(end - next)) : NULL;
        if (!nul)
            return false;
        texts[i] = next;
        next = nul + 1;
    }
    return true;
}

static bool take_module(struct channel_reader *reader, const struct definition *definition,
                        const uint8_t *build_id, const char *const *texts)
{
    void *key = GUINT_TO_POINTER(definition->id);
    bool is_new = !g_hash_table_contains(reader->code.modules, key);
    if (!code_table_define(&reader->code, definition, build_id, texts))
        return false;
    const struct sigwalk_module *module = g_hash_table_lookup(reader->code.modules, key);
    if (is_new && !frame_supply_send(&reader->frames, definition->id, module) &&
        reader->notes->len < MAX_NOTES)
        g_ptr_array_add(
            reader->notes,
            g_strdup_printf("the .debug_frame of %s is too large to use, so its callers "
                            "are guessed; build it with -fasynchronous-unwind-tables",
                            module->path));
    return true;
}

static bool take_definition(struct channel_reader *reader, const struct definition *definition,
                            size_t size)
{
    const char *texts[MOST_TEXTS], *build_id = (const char *)(definition + 1);
    size_t count = definition->kind == DEFINE_NAME ? 4 : definition->kind == DEFINE_METRIC ? 3 : 1;
    /* The encoder's chunk must have room for what it is given. */
    if (size < sizeof *definition ||
        !split_texts(build_id + definition->build_id_size,
                     (const char *)definition + MIN(size, LONGEST_TEXTS), count, texts))
        return false;
    if (definition->kind == DEFINE_NOTE) {
        if (reader->notes->len < MAX_NOTES)
            g_ptr_array_add(reader->notes, g_strdup(texts[0]));
        return true;
    }
    if (definition->kind == DEFINE_MODULE)
        return take_module(reader, definition, (const uint8_t *)build_id, texts);
    if (definition->kind != DEFINE_METRIC)
        return code_table_define(&reader->code, definition, (const uint8_t *)build_id, texts);
    if (definition->id >= MAX_METRICS)
        return false;
    struct metric_info *metric = &reader->metrics[definition->id];
    g_strlcpy(metric->name, texts[0], sizeof metric->name);
    g_strlcpy(metric->unit, texts[1], sizeof metric->unit);
    g_strlcpy(metric->live_name, texts[2], sizeof metric->live_name);
    metric->period = definition->period;
    metric->series = definition->series;
    return true;
}

struct event *channel_reader_next(struct channel_reader *reader, uint64_t end)
{
    static uint64_t copy[QUEUE_SIZE / sizeof(uint64_t)];
    /* No more than a queue's worth lies before `end`, unless the positions are damaged. */
    while (!reader->is_damaged && end - atomic_load(&reader->queue.at->tail) - 1 < QUEUE_SIZE) {
        size_t size = queue_take_checked(&reader->queue, copy);
        if (size == 0)
            break;
        bool is_event = ((struct event *)copy)->kind < DEFINE_MODULE;
        if (size != SIZE_MAX && is_event && is_sound_event(reader, (struct event *)copy, size))
            return (struct event *)copy;
        reader->is_damaged = size == SIZE_MAX || is_event ||
                             !take_definition(reader, (struct definition *)copy, size);
    }
    return NULL;
}
