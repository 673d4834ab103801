#include "events/handler/called_event.h"

#include "cpu_signal_stack.h"
#include "os/handler/clock.h"
#include "os/handler/hash.h"

#include <sys/prctl.h>

enum { WORKSPACE_TRIES = 64, NAP_NS = 100000, NAPS_FOR_ROOM = 5000 };

struct request {
    struct events *events;
    const struct called_event *event;
    const struct cpu_registers *registers;
    struct thread_slot *slot;
    uint64_t workspace, weight;
    bool takes_faults;
};

/* Once the queue is half full, each further sixteenth halves the share of events that are kept, and
 * doubles their weight. So totals stay unbiased, and there is room for timers and releases. */
static uint64_t thin(struct channel *channel, uint64_t weight, uint64_t now_ns)
{
    uint64_t sixteenths = least_of(queue_used(&channel->queue) / (QUEUE_SIZE / 16), 16);
    if (sixteenths < 8)
        return weight;
    uint64_t factor = UINT64_C(2) << (sixteenths - 8);
    uint64_t turn = atomic_fetch_add(&channel->counters->backoffs, 1);
    return (hash_step(hash_step(turn, now_ns), 0) >> 32) % factor == 0 ? weight * factor : 0;
}

static void describe_thread(const struct thread_slot *slot, struct event *event)
{
    event->tid = slot ? slot->thread.tid : (int32_t)kernel_call(SYS_gettid, 0, 0, 0, 0);
    if (slot)
        copy_own_thread_name(slot, event->thread_name);
    else
        kernel_call(SYS_prctl, PR_GET_NAME, (long)event->thread_name, 0, 0);
}

static struct sigwalk_frame leaf_of(const struct called_event *event)
{
    struct sigwalk_frame variable = {0};
    if (event->variable)
        walk_native_frame(event->variable, &variable);
    variable.flags = SIGWALK_FRAME_INTERRUPTED; /* it is no return address */
    return variable.module ? variable : event->leaf;
}

static void record(void *argument)
{
    struct request *request = argument;
    struct events *events = request->events;
    struct channel *channel = events->channel;
    const struct called_event *called = request->event;
    struct event event = {.metric = called->metric,
                          .time_ns = read_time(),
                          .amount = called->amount,
                          .id = called->id,
                          .is_tentative = called->is_tentative};
    if (!(event.weight = thin(channel, called->weight, event.time_ns)))
        return;
    describe_thread(request->slot, &event);
    if (channel->link)
        link_take_frame_indexes(channel->link);
    workspace_guard(&events->workspaces, request->workspace);

    struct sigwalk_frame *frames = workspace_frames(&events->workspaces, request->workspace);
    size_t leaves = called->leaf.pc || called->leaf.name;
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames + leaves, events->depth - leaves);
    struct walk_hints hints = request->slot ? request->slot->thread : (struct walk_hints){0};
    hints.tid = event.tid;
    hints.takes_faults = request->takes_faults;
    char given_name[THREAD_NAME_SIZE] = "";
    hints.thread_name = request->slot && !request->slot->has_long_name ? given_name : NULL;
    walk_from_caller(request->registers, &hints, &stack);
    take_name_from_plugin(request->slot, given_name, event.thread_name);
    atomic_fetch_add(&channel->counters->walk_ns, read_time() - event.time_ns);
    size_t skipped = called->count_skipped ? called->count_skipped(stack.frames, stack.count) : 0;
    frames += skipped;
    if (leaves)
        frames[0] = leaf_of(called);
    event.frame_count = (uint32_t)(stack.count - skipped + leaves);
    event.stop = (uint8_t)stack.stop;

    struct label labels[SIGWALK_MAX_LABELS];
    if (labels_in_use())
        event.label_count = (uint8_t)labels_copy(walk_own_pthread(), labels);
    if (channel_submit(channel, &event, frames, labels))
        request->weight = event.weight;
}

/* If all are taken, their holders have been preempted. */
static uint64_t wait_for_workspace(struct events *events)
{
    uint64_t workspace = workspace_take(&events->workspaces);
    for (int tries = 1; !workspace && tries < WORKSPACE_TRIES; tries++) {
        kernel_call(SYS_sched_yield, 0, 0, 0, 0);
        workspace = workspace_take(&events->workspaces);
    }
    return workspace;
}

uint64_t events_record_call(struct events *events, const struct called_event *event,
                            const struct cpu_registers *registers, struct thread_slot *slot)
{
    if (!atomic_load(&events->is_active) || channel_gate(events->channel) != GATE_OPEN)
        return 0;
    /* No handler of the host's may run on our stack: it might scan it, or never return. */
    uint64_t faults = signal_bit(SIGSEGV) | signal_bit(SIGBUS);
    uint64_t mask = change_signal_mask(SIG_BLOCK, ~faults);
    struct request request = {events, event,           registers, slot, wait_for_workspace(events),
                              0,      !(mask & faults)};
    struct channel *channel = events->channel;
    if (atomic_load(&events->is_active) && channel->metrics[event->metric].name[0]) {
        if (request.workspace) {
            cpu_call_on_stack(record, &request,
                              workspace_frames(&events->workspaces, request.workspace));
        } else {
            atomic_fetch_add(&channel->counters->taken, 1);
            atomic_fetch_add(&channel->counters->dropped, 1);
            atomic_fetch_add(&channel->counters->dropped_weight[event->metric], event->weight);
        }
    }
    workspace_give_back(&events->workspaces, request.workspace);
    change_signal_mask(SIG_SETMASK, mask);
    return request.weight;
}

static bool wants_change(struct events *events, uint8_t metric)
{
    return atomic_load(&events->takes_changes) && events->channel->metrics[metric].live_name[0] &&
           channel_gate(events->channel) != GATE_SHUT;
}

/* A release that was lost would show as a leak, so it waits for room, unless that has failed. */
bool events_change_block(struct events *events, uint8_t metric, uint64_t id, uint64_t weight)
{
    if (!atomic_load(&events->takes_changes))
        return true;
    struct event event = {.kind = EVENT_BLOCK_CHANGE,
                          .metric = metric,
                          .time_ns = read_time(),
                          .weight = weight,
                          .id = id};
    int naps = atomic_load(&events->is_stalled) ? 0 : NAPS_FOR_ROOM;
    bool is_lost = false;
    atomic_fetch_add(&events->changers, 1);
    while (!is_lost && wants_change(events, metric) && !channel_try_submit(events->channel, &event))
        if (!(is_lost = naps-- == 0))
            sleep_for(NAP_NS);
    atomic_fetch_sub(&events->changers, 1);
    atomic_store(&events->is_stalled, is_lost);
    return !is_lost;
}
