#include "outside/observer/observer.h"

#include "os/handler/kernel.h"
#include "outside/proc_files.h"

#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define NAME_LIFETIME_NS (150 * NS_PER_MS)

struct sigwalk_stack observer_walk(struct observer *observer, struct observed_thread *thread,
                                   struct sigwalk_registers registers,
                                   const struct sigwalk_reader *stand_in)
{
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(observer->frames, observer->options.depth);
    if (!thread->own_tid)
        thread->own_tid = process_own_tid(observer->process, thread->tid);
    registers.tid = thread->own_tid;
    uint64_t start_ns = read_clock(CLOCK_MONOTONIC);
    char name[THREAD_NAME_SIZE] = "";
    bool wants_name = start_ns >= thread->plugin_name_ns + NAME_LIFETIME_NS;
    process_walk(observer->process, &registers, stand_in, wants_name ? name : NULL, &stack);
    if (name[0]) {
        memcpy(thread->name, name, sizeof name - 1);
        thread->plugin_name_ns = start_ns;
    }
    observer->channel.counters->walk_ns += read_clock(CLOCK_MONOTONIC) - start_ns;
    return stack;
}

bool stack_is_whole(const struct sigwalk_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (stack->frames[i].flags & SIGWALK_FRAME_GUESSED)
            return false;
    return stack->stop == SIGWALK_STOP_ROOT;
}

static struct event event_for(struct observer *observer, struct observed_thread *thread,
                              uint8_t metric, uint64_t weight)
{
    struct event event = {.metric = metric,
                          .tid = thread ? thread->tid : 0,
                          .time_ns = read_clock(CLOCK_MONOTONIC),
                          .weight = weight};
    if (thread)
        memcpy(event.thread_name, thread_name(observer->process, thread, event.time_ns),
               THREAD_NAME_SIZE);
    if (metric == METRIC_CPU)
        observer->counted_cpu_ns += weight;
    return event;
}

void observer_submit(struct observer *observer, struct observed_thread *thread, uint8_t metric,
                     uint64_t time_ns, uint64_t weight, const struct sigwalk_stack *stack,
                     const struct label *label)
{
    struct event event = event_for(observer, thread, metric, weight);
    event.time_ns = time_ns ? time_ns : event.time_ns;
    event.frame_count = (uint32_t)least_of(stack->count, MAX_DEPTH_OPTION);
    event.stop = (uint8_t)stack->stop;
    event.label_count = label != NULL;
    channel_submit(&observer->channel, &event, stack->frames, label);
    link_send_warnings(observer->channel.link, &observer->channel.queue);
}

void observer_submit_unsampled(struct observer *observer, struct observed_thread *thread,
                               uint8_t metric, uint64_t weight)
{
    if (!weight)
        return;
    struct event event = event_for(observer, thread, metric, weight);
    event.kind = SIGWALK_SAMPLE_UNSAMPLED;
    channel_submit(&observer->channel, &event, observer->frames, NULL);
}

void observer_warn(struct observer *observer, const char *format, ...)
{
    static const char *given[8];
    size_t index = 0;
    while (index < sizeof given / sizeof *given && given[index] && given[index] != format)
        index++;
    if (index == sizeof given / sizeof *given || given[index])
        return;
    given[index] = format;
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    link_send_note(observer->channel.link, &observer->channel.queue, text);
}

void observer_check_seccomp(struct observer *observer)
{
    if (observer->has_seccomp)
        return;
    char *status = proc_slurp(process_open_file(observer->process, "status", O_RDONLY), NULL);
    observer->has_seccomp = proc_status_number(status, "Seccomp") != 0;
    free(status);
}

void observer_wait(struct observer *observer, uint64_t deadline_ns)
{
    uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
    struct timespec span = timespec_of(deadline_ns - least_of(now_ns, deadline_ns));
    struct pollfd watched[] = {{observer->events, POLLIN, 0}, {observer->process_end, POLLIN, 0}};
    struct signalfd_siginfo signals[4];
    if (ppoll(watched, 2, &span, NULL) > 0 && watched[0].revents)
        (void)!read(observer->events, signals, sizeof signals);
    if (watched[1].revents) {
        close(observer->process_end);
        observer->process_end = -1;
    }
}
