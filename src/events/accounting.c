#include "events/accounting.h"

#include "os/handler/kernel.h"
#include "threads/registry.h"
#include "threads/thread_scan.h"

#define LEAST_REST_NS (10 * NS_PER_MS)

uint64_t accounting_begin(void)
{
    uint64_t now = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    atomic_store(&sampling.counted_cpu_ns, now);
    return now;
}

static void settle(struct thread_slot *slot, uint64_t cpu_ns,
                   void (*get_name)(const struct thread_slot *, char[THREAD_NAME_SIZE]))
{
    uint64_t on_cpu = sampling.interval_ns ? claim_cpu_time(slot, cpu_ns) : claim_events(slot);
    uint64_t off_cpu = 0;
    if (sampling.counts_off_cpu && cpu_ns > 0)
        off_cpu = claim_up_to(&slot->counted_off_cpu_ns, time_off_cpu(cpu_ns));
    if (!on_cpu && !off_cpu)
        return;
    char name[THREAD_NAME_SIZE] = "";
    get_name(slot, name);
    submit_unsampled(slot, name, on_cpu, false);
    submit_unsampled(slot, name, off_cpu, true);
}

void accounting_settle_own_thread(struct thread_slot *slot)
{
    if (atomic_load(&sampling.is_active))
        settle(slot, read_clock(CLOCK_THREAD_CPUTIME_ID), copy_own_thread_name);
}

struct pass {
    bool settles_all;
    uint64_t left_ns; /* for threads' next samples to stand for */
};

static void visit_thread(struct thread_slot *slot, void *data)
{
    struct pass *pass = data;
    uint64_t cpu_ns = read_clock(thread_clock(slot->thread.tid));
    uint64_t counted_ns = atomic_load(&slot->counted_cpu_ns);
    uint64_t owed_ns = cpu_ns > counted_ns ? cpu_ns - counted_ns : 0;
    bool is_deaf = sampling.interval_ns && owed_ns > longest_sample_ns();
    if (is_deaf)
        atomic_store(&slot->is_deaf, true);
    if (pass->settles_all || is_deaf)
        settle(slot, cpu_ns, read_thread_name);
    else
        pass->left_ns += owed_ns;
}

static uint64_t reconcile(bool settles_all)
{
    /* The process's clock is read first: time that passes meanwhile can only shrink the rest. */
    uint64_t process_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    struct pass pass = {.settles_all = settles_all};
    registry_visit(visit_thread, &pass);
    if (!sampling.interval_ns)
        return 0;
    /* An idle host must not make the capture grow by the writer's own crumbs. */
    uint64_t least_ns = settles_all ? 0 : LEAST_REST_NS;
    if (process_ns > atomic_load(&sampling.counted_cpu_ns) + pass.left_ns + least_ns) {
        uint64_t rest_ns = claim_up_to(&sampling.counted_cpu_ns, process_ns - pass.left_ns);
        submit_unsampled(NULL, NULL, rest_ns, false);
    }
    return atomic_load(&sampling.counted_cpu_ns);
}

uint64_t accounting_settle(void)
{
    return reconcile(true);
}

void accounting_catch_up(void)
{
    reconcile(false);
}
