/* A bounded, lock-free queue of records of any size, from many producers to one consumer. */
#ifndef EVENTS_HANDLER_QUEUE_H
#define EVENTS_HANDLER_QUEUE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Positions only grow; the low bits are an offset. They may lie in memory that others can write,
 * so no value of theirs takes a producer outside the queue. */
struct queue_positions {
    _Atomic uint64_t head, tail;
};

struct queue {
    uint8_t *bytes;  /* zero wherever there is no record */
    size_t capacity; /* a power of two */
    struct queue_positions *at;
};

/* Room for a record, aligned to 8 bytes, or NULL when the queue is full. */
void *queue_reserve(struct queue *queue, size_t size);
void queue_commit(void *record, size_t size);

/* Starts to fetch the room that the next record is likely to get. */
void queue_prefetch(struct queue *queue);

/* In bytes. */
uint64_t queue_used(struct queue *queue);
bool queue_is_filling(struct queue *queue);

/* For the consumer. The oldest record, or NULL if there is none or it is still being written. */
void *queue_peek(struct queue *queue);
void queue_pop(struct queue *queue);

/* For a consumer that does not trust the producers: moves the oldest record into `copy`, which has
 * room for the queue's capacity. Returns its size, rounded up to 8; 0 if there is none yet; or
 * SIZE_MAX if the queue is damaged. */
size_t queue_take_checked(struct queue *queue, void *copy);

/* Takes an empty queue back to its first bytes, so that the rest never become resident. */
void queue_rewind(struct queue *queue);

/* How much of the memory is used between two rewinds, if the consumer keeps up. */
static inline size_t queue_usual_size(const struct queue *queue)
{
    return queue->capacity / 256;
}

#endif
