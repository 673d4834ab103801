#include "sampler/calls.h"

#include "events/handler/strata.h"
#include "os/handler/hash.h"
#include "os/notes.h"
#include "sampler/state.h"
#include "threads/own_thread.h"

#include <sigwalk/runtime.h>

#include <errno.h>

enum { STRATUM_BITS = 7 };

uint64_t sampler_period(uint8_t metric)
{
    return atomic_load(&sampler.events.takes_changes) && channel_gate(&sampler.channel) != GATE_SHUT
               ? sampler.channel.metrics[metric].period
               : 0;
}

uint64_t sampler_weigh(uint8_t metric, uint64_t amount)
{
    static struct {
        _Alignas(64) struct stratum stratum;
    } strata[MAX_METRICS - METRIC_NATIVEMEM][1 << STRATUM_BITS];
    uint64_t period = sampler_period(metric);
    uint64_t hash = hash_step(0, (uintptr_t)pthread_self()) >> (64 - STRATUM_BITS);
    return period
               ? stratum_advance(&strata[metric - METRIC_NATIVEMEM][hash].stratum, amount, period)
               : 0;
}

struct sigwalk_frame sampler_named_leaf(const char *text)
{
    struct sigwalk_name name = {.size = sizeof name, .method = text};
    return (struct sigwalk_frame){
        .kind = SIGWALK_FRAME_STUB, .name = sigwalk_name_intern(&name), .position = -1};
}

uint64_t sampler_record_from(const struct called_event *event,
                             const struct cpu_registers *registers)
{
    return events_record_call(&sampler.events, event, registers, own_thread_slot());
}

void sampler_change_block(uint8_t metric, uint64_t id, uint64_t weight)
{
    if (events_change_block(&sampler.events, metric, id, weight))
        return;
    int saved_errno = errno;
    notes_add("some releases were lost, because the writer could not keep up, so too much is shown "
              "as live");
    errno = saved_errno;
}
