#include "events/handler/collector_link.h"

#include "os/handler/kernel.h"

#include <string.h>

enum { OWNER_DIED = 1 << 30 };

void wake_collector(struct arena_header *arena)
{
    if (!atomic_exchange(&arena->alarm, 1))
        wake_shared_waiters(&arena->alarm);
}

HOT_IN_WALK bool collector_has_stopped(const struct arena_header *arena)
{
    return atomic_load(&arena->gate) == GATE_SHUT || (atomic_load(&arena->collector) & OWNER_DIED);
}

/* `texts` ends with NULL. */
static bool send(struct queue *queue, struct definition definition, const uint8_t *build_id,
                 const char *const *texts)
{
    size_t size = sizeof definition + definition.build_id_size;
    for (size_t i = 0; texts[i]; i++)
        size += strlen(texts[i]) + 1;
    char *record = queue_reserve(queue, size);
    if (!record)
        return false;
    memcpy(record, &definition, sizeof definition);
    char *next = record + sizeof definition;
    if (definition.build_id_size)
        memcpy(next, build_id, definition.build_id_size);
    next += definition.build_id_size;
    for (size_t i = 0, length; texts[i]; i++, next += length)
        memcpy(next, texts[i], length = strlen(texts[i]) + 1);
    queue_commit(record, size);
    return true;
}

static bool is_marked(_Atomic uint64_t *bits, uint32_t id)
{
    return atomic_load_explicit(&bits[id / 64], memory_order_acquire) >> id % 64 & 1;
}

/* Only after the definition is queued, so that no other thread's event can get in before it. Two
 * threads may both send one, which does no harm. */
static bool mark(_Atomic uint64_t *bits, uint32_t id)
{
    atomic_fetch_or(&bits[id / 64], UINT64_C(1) << id % 64);
    return true;
}

static bool send_module(struct collector_link *link, struct queue *queue, uint32_t id)
{
    const struct sigwalk_module *module = sigwalk_module_get(id);
    if (!module)
        return true;
    struct definition definition = {.kind = DEFINE_MODULE,
                                    .build_id_size = (uint8_t)module->build_id_size,
                                    .id = id,
                                    .bias = module->bias,
                                    .start = module->start,
                                    .end = module->end};
    if (!send(queue, definition, module->build_id, (const char *[]){module->loader_name, NULL}))
        return false;
    /* It must look for the file before that is unloaded or deleted. */
    struct arena_header *arena = atomic_load(&link->arena);
    if (arena)
        wake_collector(arena);
    return mark(link->modules, id);
}

static bool send_name(struct collector_link *link, struct queue *queue, uint32_t id)
{
    const struct sigwalk_name *name = sigwalk_name_get(id);
    return !name ||
           (send(queue, (struct definition){.kind = DEFINE_NAME, .id = id}, NULL,
                 (const char *[]){name->holder, name->method, name->signature, name->file, NULL}) &&
            mark(link->names, id));
}

static bool send_runtime(struct collector_link *link, struct queue *queue, uint32_t id)
{
    const char *name = sigwalk_runtime_name(id);
    return send(queue, (struct definition){.kind = DEFINE_RUNTIME, .id = id}, NULL,
                (const char *[]){name ? name : "", NULL}) &&
           mark(link->runtimes, id);
}

static bool send_metric(struct collector_link *link, struct queue *queue, uint32_t id,
                        const struct metric_info *metric)
{
    return send(queue,
                (struct definition){.kind = DEFINE_METRIC,
                                    .id = id,
                                    .period = metric->period,
                                    .series = metric->series},
                NULL, (const char *[]){metric->name, metric->unit, metric->live_name, NULL}) &&
           mark(link->metrics, id);
}

static inline bool define_frame(struct collector_link *link, struct queue *queue,
                                const struct sigwalk_frame *frame)
{
    if (frame->kind == SIGWALK_FRAME_NATIVE) {
        uint32_t module = frame->module % MAX_MODULE_ID;
        return is_marked(link->modules, module) || send_module(link, queue, module);
    }
    uint32_t name = frame->name % MAX_NAME_ID, runtime = frame->runtime % MAX_RUNTIME_ID;
    return (is_marked(link->runtimes, runtime) || send_runtime(link, queue, runtime)) &&
           (is_marked(link->names, name) || send_name(link, queue, name));
}

HOT_IN_WALK bool link_define(struct collector_link *link, struct queue *queue,
                             const struct event *event, const struct metric_info *metric,
                             const struct sigwalk_frame *frames)
{
    bool fits =
        is_marked(link->metrics, event->metric) || send_metric(link, queue, event->metric, metric);
    for (size_t i = 0; fits && i < event->frame_count; i++)
        fits = define_frame(link, queue, &frames[i]);
    return fits;
}

HOT_IN_WALK void link_take_frame_indexes(struct collector_link *link)
{
    const struct channel_header *header = link->header;
    unsigned count = (unsigned)least_of(atomic_load(&header->frame_index_count), MAX_FRAME_INDEXES);
    for (unsigned i = atomic_load(&link->frame_indexes_taken); i < count; i++) {
        size_t offset = header->frame_indexes[i].offset % MAX_FRAME_INDEX_SIZE;
        walk_use_frame_index(header->frame_indexes[i].module,
                             (const void *)((const char *)header + FRAME_INDEXES_OFFSET + offset));
        atomic_store(&link->frame_indexes_taken, i + 1);
    }
}

void link_send_module(struct collector_link *link, struct queue *queue, uint32_t id)
{
    if (atomic_load(&link->arena))
        define_frame(link, queue, &(struct sigwalk_frame){.module = id});
}

void link_send_warnings(struct collector_link *link, struct queue *queue)
{
    unsigned sent = atomic_load_explicit(&link->warnings_sent, memory_order_relaxed);
    if (walk_warning(sent) && atomic_compare_exchange_strong(&link->warnings_sent, &sent, sent + 1))
        link_send_note(link, queue, walk_warning(sent));
}

void link_send_note(struct collector_link *link, struct queue *queue, const char *text)
{
    if (atomic_load(&link->arena))
        send(queue, (struct definition){.kind = DEFINE_NOTE}, NULL, (const char *[]){text, NULL});
}
