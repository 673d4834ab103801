/* Linked into a copy of the agent, it times the queueing of each sample, and at exit writes the
 * mean in ns to ./queue. */
#include "events/handler/channel.h"
#include "os/handler/clock.h"

#include <stdio.h>

enum { PREEMPTED_NS = 2000000 };

static _Atomic uint64_t calls, total_ns;

bool real_submit(struct channel *channel, const struct event *event,
                 const struct sigwalk_frame *frames,
                 const struct label *labels) __asm__("__real_channel_submit");
bool timed_submit(struct channel *channel, const struct event *event,
                  const struct sigwalk_frame *frames,
                  const struct label *labels) __asm__("__wrap_channel_submit");

bool timed_submit(struct channel *channel, const struct event *event,
                  const struct sigwalk_frame *frames, const struct label *labels)
{
    uint64_t start_ns = read_time();
    bool is_queued = real_submit(channel, event, frames, labels);
    uint64_t ns = read_time() - start_ns;
    if (ns < PREEMPTED_NS) {
        calls++;
        total_ns += ns;
    }
    return is_queued;
}

__attribute__((destructor)) static void report(void)
{
    FILE *file = calls ? fopen("queue", "w") : NULL;
    if (!file)
        return;
    fprintf(file, "%llu\n", (unsigned long long)(total_ns / calls));
    fclose(file);
}
