#include "threads/churn.h"

#include "os/handler/kernel.h"

/* With starts further apart, their timers cost less than the writer's visits would. */
#define LONGEST_GAP_NS (250 * NS_PER_US)

bool churn_count_start(struct churn *churn)
{
    return atomic_fetch_add(&churn->starts, 1) == MAX_WAITING_THREADS && !churn->is_high;
}

bool churn_measure(struct churn *churn, uint64_t now_ns)
{
    uint64_t span_ns = now_ns - churn->measured_ns;
    churn->measured_ns = now_ns;
    return atomic_exchange(&churn->starts, 0) * LONGEST_GAP_NS > span_ns;
}

bool churn_defer(struct churn *churn, struct thread_slot *slot)
{
    if (churn->is_high && !slot->is_waiting_to_arm && churn->waiting_count < MAX_WAITING_THREADS) {
        churn->waiting[churn->waiting_count++] = slot;
        slot->is_waiting_to_arm = true;
    }
    return churn->is_high && slot->is_waiting_to_arm;
}

struct thread_slot *churn_take_waiting(struct churn *churn)
{
    if (churn->waiting_count == 0)
        return NULL;
    struct thread_slot *slot = churn->waiting[--churn->waiting_count];
    slot->is_waiting_to_arm = false;
    return slot;
}
