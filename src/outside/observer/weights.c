#include "outside/observer/weights.h"

#include "os/handler/kernel.h"

/* More than this, beyond two intervals, is too much to lay on one stack. */
#define LONGEST_WAIT_NS (200 * NS_PER_MS)

enum { INTERVALS_FOR_ENDED_THREADS = 8 };

uint64_t weigh_sample(struct observer *observer, struct observed_thread *thread, uint64_t ns)
{
    uint64_t interval_ns = observer->options.interval_ns;
    /* Whole microseconds are shorter in the capture. */
    ns -= ns % NS_PER_US;
    thread->counted_cpu_ns += ns;
    if (ns > 2 * interval_ns + LONGEST_WAIT_NS) {
        observer_submit_unsampled(observer, thread, METRIC_CPU, ns - interval_ns);
        ns = interval_ns;
    }
    uint64_t share_ns = thread->is_young ? least_of(observer->ended_cpu_ns,
                                                    INTERVALS_FOR_ENDED_THREADS * interval_ns)
                                         : 0;
    observer->ended_cpu_ns -= share_ns;
    thread->is_young = false;
    return most_of(ns + share_ns, 1);
}

int64_t unexplained_cpu_ns(const struct observer *observer)
{
    int64_t ns = (int64_t)(observer->cpu_ns - observer->counted_cpu_ns - observer->ended_cpu_ns);
    for (size_t i = 0; i < observer->threads.count; i++)
        ns -= uncounted_cpu_ns(observer->threads.all[i]);
    return ns;
}

void count_ended_threads(struct observer *observer)
{
    int64_t ns = (int64_t)observer->ended_cpu_ns + unexplained_cpu_ns(observer);
    observer->ended_cpu_ns = ns > 0 ? (uint64_t)ns : 0;
    uint64_t most_ns = INTERVALS_FOR_ENDED_THREADS * observer->options.interval_ns;
    if (observer->ended_cpu_ns > 2 * most_ns) {
        observer_submit_unsampled(observer, NULL, METRIC_CPU, observer->ended_cpu_ns - most_ns);
        observer->ended_cpu_ns = most_ns;
    }
}
