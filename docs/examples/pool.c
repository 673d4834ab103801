/* A program with an allocator of its own shows which of its callers take the most, and which leak.
 *
 *     ./pool && sigwalk report --value pool pool.data && sigwalk report --value pool-live pool.data
 */
#include <sigwalk/sampler.h>

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { BUFFERS = 4096, REQUESTS = 200000 };

struct buffer {
    struct buffer *next;
    bool is_sampled;
    char bytes[1008];
};

static struct buffer buffers[BUFFERS], *first_free;
static size_t used;
static int metric;

__attribute__((noinline)) static struct buffer *pool_take(void)
{
    struct buffer *buffer = first_free ? first_free : &buffers[used++];
    first_free = buffer->next;
    buffer->is_sampled = sigwalk_event_record(metric, sizeof *buffer, NULL, (uintptr_t)buffer) > 0;
    return buffer;
}

static void pool_give_back(struct buffer *buffer)
{
    if (buffer->is_sampled)
        sigwalk_event_release(metric, (uintptr_t)buffer);
    buffer->next = first_free;
    first_free = buffer;
}

__attribute__((noinline)) static void answer(int request)
{
    struct buffer *buffer = pool_take();
    snprintf(buffer->bytes, sizeof buffer->bytes, "answer %d", request);
    pool_give_back(buffer);
}

/* It forgets to give its buffer back. */
__attribute__((noinline)) static void refuse(int request)
{
    struct buffer *buffer = pool_take();
    snprintf(buffer->bytes, sizeof buffer->bytes, "refusal %d", request);
}

int main(void)
{
    metric = sigwalk_metric_define(&(struct sigwalk_metric){.size = sizeof(struct sigwalk_metric),
                                                            .name = "pool",
                                                            .unit = "bytes",
                                                            .period = 4096,
                                                            .live_name = "pool-live"});
    struct sigwalk_config config = {.size = sizeof config, .file = "pool.data"};
    int result = metric < 0 ? metric : sigwalk_start(&config);
    if (result < 0) {
        fprintf(stderr, "cannot profile: %s\n", strerror(-result));
        return 1;
    }
    for (int request = 0; request < REQUESTS; request++)
        (request % 50 == 0 ? refuse : answer)(request);
    return sigwalk_stop() != 0;
}
