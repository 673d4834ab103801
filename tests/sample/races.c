/* Built with ThreadSanitizer: works the queue and the registry from several threads at once. */
#include "events/handler/queue.h"

#include <sigwalk/sampler.h>

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum { PRODUCERS = 4, RECORDS = 20000, CYCLES = 60 };

static uint64_t memory[2048];
static struct queue_positions at;
static struct queue queue = {.bytes = (uint8_t *)memory, .capacity = sizeof memory, .at = &at};
static atomic_bool is_over;

static void *produce(void *id)
{
    for (uint64_t i = 0; i < RECORDS; i++) {
        size_t size = 16 + i % 200;
        uint64_t *record;
        while (!(record = queue_reserve(&queue, size)))
            sched_yield();
        memset(record, 0xff, size);
        record[0] = (uintptr_t)id;
        record[1] = i;
        queue_commit(record, size);
    }
    return NULL;
}

static bool queue_keeps_each_producers_order(void)
{
    pthread_t threads[PRODUCERS];
    uint64_t expected[PRODUCERS] = {0};
    for (uintptr_t i = 0; i < PRODUCERS; i++)
        pthread_create(&threads[i], NULL, produce, (void *)i);
    for (int left = PRODUCERS * RECORDS; left > 0;) {
        const uint64_t *record = queue_peek(&queue);
        if (!record) {
            queue_rewind(&queue);
            sched_yield();
            continue;
        }
        if (record[1] != expected[record[0]]++)
            return false;
        queue_pop(&queue);
        left--;
    }
    for (int i = 0; i < PRODUCERS; i++)
        pthread_join(threads[i], NULL);
    return true;
}

static void *live_briefly(void *registers)
{
    if (registers)
        sigwalk_thread_register();
    sigwalk_label_set("request", "brief");
    for (volatile int i = 0; i < 20000; i++)
        continue;
    return NULL;
}

static void *churn(void *registers)
{
    while (!atomic_load(&is_over)) {
        pthread_t thread;
        pthread_create(&thread, NULL, live_briefly, registers);
        pthread_join(thread, NULL);
    }
    return NULL;
}

static void count(const struct sigwalk_sample *sample, void *total)
{
    *(uint64_t *)total += sample->weight;
}

static bool registry_survives_churn(void)
{
    pthread_t threads[3];
    uint64_t total = 0;
    int failures = 0;
    for (uintptr_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, churn, (void *)i);
    struct sigwalk_config config = {
        .size = sizeof config, .callback = count, .data = &total, .options = "interval=4ms"};
    for (int i = 0; i < CYCLES; i++) {
        failures += sigwalk_start(&config) != 0;
        for (volatile int spin = 0; spin < 1000000; spin++)
            continue;
        failures += sigwalk_pause() != 0;
        failures += sigwalk_resume() != 0;
        failures += sigwalk_flush() != 0;
        failures += sigwalk_stop() != 0;
    }
    atomic_store(&is_over, true);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return failures == 0 && total > 0;
}

int main(void)
{
    printf("queue %d\n", queue_keeps_each_producers_order());
    printf("registry %d\n", registry_survives_churn());
    return 0;
}
