/* The signal handler. */
#include "cpu_signal_stack.h"
#include "events/handler/adopt.h"
#include "os/handler/clock.h"
#include "os/handler/host_action.h"
#include "os/handler/kernel.h"
#include "os/perf_abi.h"
#include "threads/handler/sole_thread.h"

#include <string.h>

struct request {
    struct events *events;
    uint64_t cookie;
    const void *ucontext;
    uint64_t workspace;
};

static uint64_t cookie_in(int signo, const siginfo_t *info)
{
    uint64_t cookie = 0;
    if (info->si_code == SI_TIMER || info->si_code == SI_QUEUE)
        cookie = (uintptr_t)info->si_value.sival_ptr;
    else if (signo == SIGTRAP && info->si_code == PERF_TRAP_CODE)
        __builtin_memcpy(&cookie, (const char *)info + PERF_TRAP_DATA_AT, sizeof cookie);
    return cookie;
}

static struct thread_slot *slot_in(uint64_t cookie)
{
    return (struct thread_slot *)(cookie % (UINT64_C(1) << COOKIE_GENERATION_SHIFT) -
                                  cookie % MAX_SOURCES);
}

/* A cookie is ours if it points at one of our slots, whatever its generation. */
static bool is_ours(struct events *events, uint64_t cookie)
{
    struct thread_slot *slots = atomic_load(&events->threads->slots);
    uint64_t offset = (uintptr_t)slot_in(cookie) - (uintptr_t)slots;
    return slots && offset < MAX_THREADS * sizeof *slots && offset % sizeof *slots == 0;
}

bool events_discard_signal(struct events *events, const siginfo_t *info)
{
    uint64_t cookie = cookie_in(info->si_signo, info);
    if (!events->threads || !is_ours(events, cookie))
        return false;
    atomic_store(&slot_in(cookie)->has_signal_pending, false);
    return true;
}

/* Keeps three quarters of the thread's time for the host. */
static void back_off_if_slow(const struct source *source, struct thread_slot *slot,
                             uint64_t cpu_before_ns, uint64_t walk_ns)
{
    if (walk_ns <= source->slow_walk_ns)
        return;
    /* The walk may only have been preempted. */
    uint64_t cost_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    if (cost_ns > source->slow_walk_ns)
        atomic_store(&slot->backoff_until_ns, cpu_before_ns + 4 * cost_ns);
}

static inline bool use_recent_name(struct recent_name *recent)
{
    enum { USES = 15 };
    bool is_fresh = recent->uses_left > 0;
    recent->uses_left = is_fresh ? recent->uses_left - 1 : USES;
    return is_fresh;
}

HOT_IN_WALK static void take_sample(void *argument)
{
    const struct request *request = argument;
    struct events *events = request->events;
    struct channel *channel = events->channel;
    struct thread_slot *slot = slot_in(request->cookie);
    const struct source *source = &events->sources[request->cookie % MAX_SOURCES];
    queue_prefetch(&channel->queue);
    struct channel_header *shared = channel->link ? channel->link->header : NULL;
    if (shared && atomic_load_explicit(&shared->has_threads_to_adopt, memory_order_relaxed))
        adopt_threads(events, shared);
    /* A signal may be left over from a recording that had other sources, or be for adoption. */
    if (source >= events->sources + events->source_count || !source->type->weigh ||
        !slot->thread.tid)
        return;
    uint64_t cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (cpu_ns < atomic_load(&slot->backoff_until_ns)) {
        atomic_fetch_add(&channel->counters->backoffs, 1);
        return;
    }

    struct event event = {.tid = slot->thread.tid, .metric = source->metric};
    bool is_fresh = use_recent_name(&slot->recent);
    recall_own_thread_name(slot, !is_fresh, event.thread_name);
    event.weight = source->type->weigh(events, source, slot, cpu_ns, event.thread_name);
    enum gate gate = channel_gate(channel);
    if (gate == GATE_SHUT && source->type->silence)
        source->type->silence(source, slot);
    if (event.weight == 0 || gate != GATE_OPEN)
        return;

    if (shared)
        link_take_frame_indexes(channel->link);
    workspace_guard(&events->workspaces, request->workspace);
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(
        workspace_frames(&events->workspaces, request->workspace) + events->kernel_depth,
        events->depth);
    event.time_ns = read_time();
    walk_prefetch(&slot->trail, &slot->thread, request->ucontext);
    struct walk_hints hints = slot->thread;
    hints.is_alone = is_sole_thread(events->threads);
    char given_name[THREAD_NAME_SIZE] = "";
    hints.thread_name = is_fresh && slot->has_long_name ? NULL : given_name;
    walk_from_context(request->ucontext, &hints, &stack);
    take_name_from_plugin(slot, given_name, event.thread_name);
    walk_leave_trail(&slot->trail, &stack);
    uint64_t walk_ns = read_time() - event.time_ns;
    atomic_fetch_add(&channel->counters->walk_ns, walk_ns);
    if (stack.count && stack.frames[0].pc - events->own_code_start < events->own_code_size)
        stack.frames[0] = events->own_code_leaf;
    event.frame_count = (uint32_t)stack.count;
    event.stop = (uint8_t)stack.stop;

    struct label labels[SIGWALK_MAX_LABELS];
    if (labels_in_use()) {
        uintptr_t self = walk_own_pthread();
        atomic_store(&slot->pthread, self);
        event.label_count = (uint8_t)labels_copy(self, labels);
    }
    if (source->type->submit)
        source->type->submit(
            events, source, slot,
            &(struct walked_sample){event, stack.frames, labels, request->ucontext, cpu_ns});
    else
        channel_submit(channel, &event, stack.frames, labels);
    if (shared)
        link_send_warnings(channel->link, &channel->queue);
    back_off_if_slow(source, slot, cpu_ns, walk_ns);

    void (*hook)(const void *, int32_t) = atomic_load(&events->hook);
    if (hook)
        hook(request->ucontext, event.tid);
}

static void sample_in_workspace(struct events *events, uint64_t cookie, const void *ucontext,
                                uint64_t workspace)
{
    struct thread_slot *slot = slot_in(cookie);
    if (atomic_exchange(&slot->in_handler, true)) {
        atomic_fetch_add(&events->channel->counters->reentries, 1);
        return;
    }
    struct request request = {events, cookie, ucontext, workspace};
    cpu_call_on_stack(take_sample, &request, workspace_frames(&events->workspaces, workspace));
    atomic_store(&slot->in_handler, false);
}

/* This may run on a host's alternate stack with next to no room, so its frame must stay small. */
HOT_IN_WALK void events_handle_signal(struct events *events, int signo, siginfo_t *info,
                                      void *ucontext)
{
    uint64_t cookie = cookie_in(signo, info);
    if (!is_ours(events, cookie)) {
        forward_to_host(signo, info, ucontext);
        return;
    }
    if (cookie != signal_cookie(slot_in(cookie), cookie % MAX_SOURCES))
        return;

    /* Whoever clears is_active then waits for the workspaces, so it is checked with one held. */
    uint64_t workspace = workspace_take(&events->workspaces);
    if (atomic_load(&events->is_active)) {
        if (workspace) {
            sample_in_workspace(events, cookie, ucontext, workspace);
        } else {
            atomic_fetch_add(&events->channel->counters->taken, 1);
            atomic_fetch_add(&events->channel->counters->dropped, 1);
        }
    }
    workspace_give_back(&events->workspaces, workspace);
    atomic_store(&slot_in(cookie)->has_signal_pending, false);
}
