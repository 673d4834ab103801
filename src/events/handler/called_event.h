/* Events that a call of the host's causes, such as an allocation or a wait for a lock. These
 * allocate nothing, take no lock, keep errno, and need only a few hundred bytes of stack. */
#ifndef EVENTS_HANDLER_CALLED_EVENT_H
#define EVENTS_HANDLER_CALLED_EVENT_H

#include "cpu.h"
#include "events/handler/events.h"

struct called_event {
    uint8_t metric;
    uint64_t weight;           /* how much it stands for */
    uint64_t amount;           /* the size of this one block, or the length of this one wait */
    struct sigwalk_frame leaf; /* goes inside the caller's stack, unless it is all zero */
    uint64_t variable; /* an address whose symbol takes the leaf's place, if it lies in a module */
    /* How many of the innermost frames to leave out, as the way to a callback. It may be NULL. */
    size_t (*count_skipped)(const struct sigwalk_frame *frames, size_t count);
    /* Unless it is 0, the event begins a block, which counts towards the metric's live name until
     * it is changed. It replaces any block of this metric with the same id. */
    uint64_t id;
    bool is_tentative; /* the block holds nothing until it is changed */
};

/* Walks from the caller of the function that captured `registers`. `slot` is the calling thread's,
 * or NULL. Returns the weight that was recorded: 0 for none, and more than the event's own when
 * events come faster than they can be written, and so are thinned. */
uint64_t events_record_call(struct events *events, const struct called_event *event,
                            const struct cpu_registers *registers, struct thread_slot *slot);

/* Sets what a block holds. A weight of 0 ends it. False if that could not be recorded. */
bool events_change_block(struct events *events, uint8_t metric, uint64_t id, uint64_t weight);

#endif
