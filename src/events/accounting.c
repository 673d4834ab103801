#include "events/accounting.h"

#include "events/handler/weigh.h"
#include "os/handler/kernel.h"
#include "os/system.h"
#include "threads/thread_scan.h"

/* The writer itself uses a little CPU time. In an idle host, reporting each bit of that would make
 * the capture grow. */
#define LEAST_REMAINDER_NS (10 * NS_PER_MS)

uint64_t accounting_begin(struct events *events)
{
    uint64_t now = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    atomic_store(&events->counted_cpu_ns, now);
    return now;
}

typedef void get_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE]);

static void settle(struct events *events, struct thread_slot *slot, uint64_t cpu_ns,
                   get_name *read_name)
{
    char name[THREAD_NAME_SIZE] = "";
    for (size_t i = 0; i < events->source_count; i++) {
        const struct source *source = &events->sources[i];
        uint64_t rest =
            source->type->claim_rest ? source->type->claim_rest(events, source, slot, cpu_ns) : 0;
        if (rest && !name[0])
            read_name(slot, name);
        channel_submit_unsampled(events->channel, source->metric, rest, slot, name);
    }
}

void accounting_settle_own_thread(struct events *events, struct thread_slot *slot)
{
    if (atomic_load(&events->is_active))
        settle(events, slot, read_clock(CLOCK_THREAD_CPUTIME_ID), copy_own_thread_name);
}

struct pass {
    struct events *events;
    bool settles_all;
    uint64_t left_ns; /* for threads' next samples to stand for */
};

/* A sandboxed host may be killed for opening a file. A collector fills in the names left empty. */
static get_name *name_reader(const struct events *events, const struct thread_slot *slot)
{
    if (slot->thread.tid == current_tid())
        return copy_own_thread_name;
    return events->channel->link ? prefer_long_name : read_thread_name;
}

static void visit_thread(struct thread_slot *slot, void *data)
{
    struct pass *pass = data;
    const struct source *cpu = pass->events->cpu_source;
    uint64_t cpu_ns = read_clock(thread_clock(slot->thread.tid));
    uint64_t counted_ns = cpu ? atomic_load(&state_of(cpu, slot)->counted) : cpu_ns;
    uint64_t owed_ns = cpu_ns > counted_ns ? cpu_ns - counted_ns : 0;
    bool is_blocked = cpu && owed_ns > longest_sample_ns(cpu);
    if (is_blocked)
        atomic_store(&slot->has_signal_blocked, true);
    if (pass->settles_all || is_blocked)
        settle(pass->events, slot, cpu_ns, name_reader(pass->events, slot));
    else
        pass->left_ns += owed_ns;
}

static uint64_t reconcile(struct events *events, bool settles_all)
{
    /* The process's clock is read first: time that passes meanwhile can only shrink the rest. */
    uint64_t process_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    struct pass pass = {.events = events, .settles_all = settles_all};
    registry_visit(events->threads, visit_thread, &pass);
    if (!events->cpu_source)
        return 0;
    uint64_t least_ns = settles_all ? 0 : LEAST_REMAINDER_NS;
    if (process_ns > atomic_load(&events->counted_cpu_ns) + pass.left_ns + least_ns) {
        uint64_t rest_ns = claim_up_to(&events->counted_cpu_ns, process_ns - pass.left_ns);
        channel_submit_unsampled(events->channel, events->cpu_source->metric, rest_ns, NULL, NULL);
    }
    return atomic_load(&events->counted_cpu_ns);
}

uint64_t accounting_settle(struct events *events)
{
    return reconcile(events, true);
}

void accounting_catch_up(struct events *events)
{
    reconcile(events, false);
}
