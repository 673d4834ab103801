#include "events/handler/queue.h"
#include "test.h"

#include <stdlib.h>
#include <string.h>

TEST(queue, gives_back_what_it_took_in_order_and_refuses_only_when_full)
{
    enum { CAPACITY = 4096, LARGEST = 700 };
    static uint64_t memory[CAPACITY / 8];
    struct queue_positions at = {0};
    struct queue queue = {.bytes = (uint8_t *)memory, .capacity = CAPACITY, .at = &at};
    unsigned seed = 1, put = 0, taken = 0, refused = 0;

    for (int step = 0; step < 200000; step++) {
        if (rand_r(&seed) % 2) {
            size_t size = 1 + put * 7919 % LARGEST;
            void *record = queue_reserve(&queue, size);
            if (!record) {
                ASSERT_GT(at.head - at.tail, CAPACITY - 2 * (LARGEST + 16));
                refused++;
                continue;
            }
            memset(record, (uint8_t)put++, size);
            queue_commit(record, size);
        } else if (taken < put) {
            const uint8_t *record = queue_peek(&queue);
            ASSERT_EQ(record[0], (uint8_t)taken);
            ASSERT_EQ(record[taken * 7919 % LARGEST], (uint8_t)taken);
            queue_pop(&queue);
            taken++;
        } else {
            ASSERT_TRUE(queue_peek(&queue) == NULL);
            queue_rewind(&queue);
        }
    }
    ASSERT_GT(refused, 1000);
}

TEST(queue, a_record_that_is_being_written_holds_back_later_ones)
{
    static uint64_t memory[64];
    struct queue_positions at = {0};
    struct queue queue = {.bytes = (uint8_t *)memory, .capacity = sizeof memory, .at = &at};
    void *first = queue_reserve(&queue, 8), *second = queue_reserve(&queue, 8);
    queue_commit(second, 8);
    ASSERT_TRUE(queue_peek(&queue) == NULL);
    queue_commit(first, 8);
    ASSERT_TRUE(queue_peek(&queue) == first);
}
