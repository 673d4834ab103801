#include "events/handler/queue.h"

#include "hot_code.h"

#include <string.h>

/* Before each record stands its span in bytes, which is 0 until the record is committed. */
typedef _Atomic uint64_t record_header;

enum { IS_PADDING = 1 };

static size_t span_of(size_t size)
{
    return sizeof(record_header) + ((size + 7) & ~(size_t)7);
}

static size_t offset_of(const struct queue *queue, uint64_t position)
{
    return position & (queue->capacity - sizeof(record_header));
}

static record_header *header_at(const struct queue *queue, uint64_t position)
{
    return (record_header *)(queue->bytes + offset_of(queue, position));
}

HOT_IN_WALK void *queue_reserve(struct queue *queue, size_t size)
{
    size_t span = span_of(size), padding;
    uint64_t head;
    do {
        /* Acquire: the consumer zeroed these bytes before it gave them back. The tail is read
         * first, so that it cannot have passed the head. */
        uint64_t tail = atomic_load_explicit(&queue->at->tail, memory_order_acquire);
        head = atomic_load(&queue->at->head);
        size_t to_end = queue->capacity - offset_of(queue, head);
        padding = span > to_end ? to_end : 0;
        if (head + padding + span - tail > queue->capacity)
            return NULL;
    } while (!atomic_compare_exchange_weak(&queue->at->head, &head, head + padding + span));

    if (padding)
        atomic_store_explicit(header_at(queue, head), padding | IS_PADDING, memory_order_release);
    return header_at(queue, head + padding) + 1;
}

HOT_IN_WALK void queue_prefetch(struct queue *queue)
{
    enum { USUAL_SIZE = 768 };
    const uint8_t *next = queue->bytes + offset_of(queue, atomic_load(&queue->at->head));
    for (size_t offset = 0; offset < USUAL_SIZE; offset += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)next + offset), 1);
}

HOT_IN_WALK void queue_commit(void *record, size_t size)
{
    atomic_store_explicit((record_header *)record - 1, span_of(size), memory_order_release);
}

HOT_IN_WALK uint64_t queue_used(struct queue *queue)
{
    uint64_t tail = atomic_load(&queue->at->tail);
    return atomic_load(&queue->at->head) - tail;
}

HOT_IN_WALK bool queue_is_filling(struct queue *queue)
{
    return queue_used(queue) > queue->capacity / 4;
}

void queue_pop(struct queue *queue)
{
    uint64_t tail = atomic_load_explicit(&queue->at->tail, memory_order_relaxed);
    record_header *header = header_at(queue, tail);
    uint64_t span = atomic_exchange_explicit(header, 0, memory_order_relaxed);
    if (!(span & IS_PADDING))
        memset((void *)(header + 1), 0, span - sizeof *header);
    atomic_store_explicit(&queue->at->tail, tail + (span & ~(uint64_t)IS_PADDING),
                          memory_order_release);
}

void *queue_peek(struct queue *queue)
{
    for (;;) {
        record_header *header =
            header_at(queue, atomic_load_explicit(&queue->at->tail, memory_order_relaxed));
        uint64_t span = atomic_load_explicit(header, memory_order_acquire);
        if (!(span & IS_PADDING))
            return span ? header + 1 : NULL;
        queue_pop(queue);
    }
}

size_t queue_take_checked(struct queue *queue, void *copy)
{
    for (bool was_padding = false;; was_padding = true) {
        uint64_t tail = atomic_load_explicit(&queue->at->tail, memory_order_relaxed);
        record_header *header = header_at(queue, tail);
        uint64_t word = atomic_load_explicit(header, memory_order_acquire);
        uint64_t span = word & ~(uint64_t)IS_PADDING;
        if (word == 0)
            return 0;
        if (span % sizeof *header || span < sizeof *header ||
            span > queue->capacity - offset_of(queue, tail) || (was_padding && word & IS_PADDING))
            return SIZE_MAX;
        size_t size = word & IS_PADDING ? 0 : span - sizeof *header;
        memcpy(copy, (void *)(header + 1), size);
        memset((void *)header, 0, sizeof *header + size);
        atomic_store_explicit(&queue->at->tail, tail + span, memory_order_release);
        if (!(word & IS_PADDING))
            return size ? size : SIZE_MAX;
    }
}

void queue_rewind(struct queue *queue)
{
    uint64_t tail = atomic_load_explicit(&queue->at->tail, memory_order_relaxed);
    size_t offset = offset_of(queue, tail);
    uint64_t start = tail - offset + queue->capacity;
    /* Until the tail follows, producers see only `offset` bytes free, so it must not be small. */
    if (offset >= queue_usual_size(queue) &&
        atomic_compare_exchange_strong(&queue->at->head, &tail, start))
        atomic_store_explicit(&queue->at->tail, start, memory_order_release);
}
