#include "sampler/state.h"

#include "events/arming.h"
#include "os/handler/kernel.h"

#include <unistd.h>

/* Its time so far goes to the process: it may be a registered thread on its way out. */
static void enter_found_thread(struct thread_slot *slot, void *events)
{
    arming_enter(events, slot, SLOT_FOUND, read_clock(thread_clock(slot->thread.tid)));
}

static void release_ended_thread(struct thread_slot *slot, void *events)
{
    arming_release(events, slot);
}

static void link_parts(void)
{
    sampler.events.threads = &sampler.threads;
    sampler.events.channel = &sampler.channel;
    sampler.channel.counters = &sampler.channel.own_counters;
    sampler.scan = (struct thread_scan){.registry = &sampler.threads,
                                        .found = enter_found_thread,
                                        .ended = release_ended_thread,
                                        .data = &sampler.events};
    sampler.thread_life.main_tid = getpid();
    descriptor_init(&sampler.output.descriptor);
}

void sampler_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, link_parts);
}
