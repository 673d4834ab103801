/* The signal handler. */
#include "cpu_signal_stack.h"
#include "events/handler/events.h"
#include "os/handler/host_action.h"
#include "os/handler/kernel.h"
#include "os/perf_abi.h"

#include <pthread.h>
#include <string.h>

enum { GENERATION_SHIFT = 48, SLOW_WALK_FOR_COUNTS_NS = 100000 };

struct request {
    struct thread_slot *slot;
    const void *ucontext;
    struct sigwalk_frame *frames;
};

HOT_IN_WALK uint64_t slot_cookie(const struct thread_slot *slot)
{
    return (uintptr_t)slot ^ (uint64_t)atomic_load(&slot->generation) << GENERATION_SHIFT;
}

static uint64_t cookie_in(int signo, const siginfo_t *info)
{
    uint64_t cookie = 0;
    if (info->si_code == SI_TIMER || info->si_code == SI_QUEUE)
        cookie = (uintptr_t)info->si_value.sival_ptr;
    else if (signo == SIGTRAP && info->si_code == PERF_TRAP_CODE)
        __builtin_memcpy(&cookie, (const char *)info + PERF_TRAP_DATA_AT, sizeof cookie);
    return cookie;
}

/* A cookie is ours if it points at one of our slots, whatever its generation. */
static struct thread_slot *slot_of(uint64_t cookie)
{
    struct thread_slot *slots = atomic_load(&sampling.slots);
    uint64_t offset = (cookie - (uintptr_t)slots) % (UINT64_C(1) << GENERATION_SHIFT);
    if (!slots || offset >= MAX_THREADS * sizeof *slots || offset % sizeof *slots != 0)
        return NULL;
    return &slots[offset / sizeof *slots];
}

static uint64_t weigh(struct thread_slot *slot, uint64_t cpu_ns, const char *name)
{
    if (!sampling.interval_ns)
        return claim_events(slot);
    /* Whole microseconds are shorter in the capture. The next sample gets the rest. */
    uint64_t counted_ns = atomic_load(&slot->counted_cpu_ns);
    uint64_t weight = claim_cpu_time(slot, cpu_ns - (cpu_ns - counted_ns) % NS_PER_US);
    bool was_deaf = atomic_exchange(&slot->is_deaf, false);
    if (weight <= (was_deaf ? sampling.interval_ns : longest_sample_ns()))
        return weight;
    submit_unsampled(slot, name, weight - sampling.interval_ns, false);
    return sampling.interval_ns;
}

/* Keeps three quarters of the thread's time for the host. */
static void rest_if_slow(struct thread_slot *slot, uint64_t cpu_before_ns, uint64_t walk_ns)
{
    uint64_t slow_ns = sampling.interval_ns ? sampling.interval_ns / 4 : SLOW_WALK_FOR_COUNTS_NS;
    if (walk_ns <= slow_ns)
        return;
    /* The walk may only have been preempted. */
    uint64_t cost_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    if (cost_ns > slow_ns)
        atomic_store(&slot->rest_until_ns, cpu_before_ns + 4 * cost_ns);
}

HOT_IN_WALK static void take_sample(void *argument)
{
    const struct request *request = argument;
    struct thread_slot *slot = request->slot;
    walk_prefetch(&slot->trail, &slot->thread, request->ucontext);
    queue_prefetch(&sampling.queue);
    uint64_t cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (cpu_ns < atomic_load(&slot->rest_until_ns)) {
        atomic_fetch_add(&sampling.backoffs, 1);
        return;
    }

    struct sample_head head = {.tid = slot->thread.tid};
    copy_own_thread_name(slot, head.thread_name);
    head.weight = weigh(slot, cpu_ns, head.thread_name);
    if (head.weight == 0)
        return;

    struct sigwalk_stack stack = SIGWALK_STACK_INIT(request->frames, sampling.depth);
    head.time_ns = read_time();
    walk_from_context(request->ucontext, &slot->thread, &stack);
    walk_leave_trail(&slot->trail, &stack);
    uint64_t walk_ns = read_time() - head.time_ns;
    atomic_fetch_add(&sampling.walk_ns, walk_ns);
    head.frame_count = (uint32_t)stack.count;
    head.stop = (uint8_t)stack.stop;

    struct label labels[SIGWALK_MAX_LABELS];
    if (labels_in_use()) {
        uintptr_t self = (uintptr_t)pthread_self();
        atomic_store(&slot->pthread, self);
        head.label_count = (uint8_t)labels_copy(self, labels);
    }
    submit_sample(&head, stack.frames, labels);
    rest_if_slow(slot, cpu_ns, walk_ns);

    void (*hook)(const void *, int32_t) = atomic_load(&sampling.hook);
    if (hook)
        hook(request->ucontext, head.tid);
}

/* Returns the workspace's bit, or 0 when all are taken. */
static uint64_t take_workspace(void)
{
    for (;;) {
        uint64_t free =
            atomic_load(&sampling.workspaces_present) & ~atomic_load(&sampling.workspaces_taken);
        uint64_t bit = free & -free;
        if (!(atomic_fetch_or(&sampling.workspaces_taken, bit) & bit))
            return bit;
    }
}

static void sample_in_workspace(struct thread_slot *slot, const void *ucontext, uint64_t bit)
{
    if (atomic_exchange(&slot->in_handler, true)) {
        atomic_fetch_add(&sampling.reentries, 1);
        return;
    }
    uint8_t *stack_top = sampling.workspaces + WORKSPACE_STACK_SIZE +
                         (size_t)__builtin_ctzll(bit) * sampling.workspace_size;
    struct request request = {slot, ucontext, (struct sigwalk_frame *)stack_top};
    cpu_call_on_stack(take_sample, &request, stack_top);
    atomic_store(&slot->in_handler, false);
}

/* This may run on a host's alternate stack with next to no room, so its frame must stay small. */
HOT_IN_WALK void sampling_signal_handler(int signo, siginfo_t *info, void *ucontext)
{
    uint64_t cookie = cookie_in(signo, info);
    struct thread_slot *slot = slot_of(cookie);
    if (!slot) {
        forward_to_host(signo, info, ucontext);
        return;
    }
    if (cookie != slot_cookie(slot))
        return;

    /* Whoever clears is_active then waits for the workspaces, so it is checked with one held. */
    uint64_t bit = take_workspace();
    if (atomic_load(&sampling.is_active)) {
        if (bit) {
            sample_in_workspace(slot, ucontext, bit);
        } else {
            atomic_fetch_add(&sampling.taken, 1);
            atomic_fetch_add(&sampling.dropped, 1);
        }
    }
    atomic_fetch_and(&sampling.workspaces_taken, ~bit);
    atomic_store(&slot->is_signalled, false);
}
