#include "threads/churn.h"

#include "os/handler/kernel.h"
#include "threads/registry.h"

/* The kernel itself looks at a CPU timer no more often than this, on most systems. */
#define TICK_NS (4 * NS_PER_MS)

/* With starts further apart, their timers cost less than the writer's visits would. */
#define LONGEST_GAP_NS (250 * NS_PER_US)

uint64_t churn_tend(uint64_t now_ns)
{
    static uint64_t last_ns;
    bool is_deferring = registry_take_start_count() * LONGEST_GAP_NS > now_ns - last_ns;
    last_ns = now_ns;
    registry_defer_arming(is_deferring);
    return is_deferring ? now_ns + TICK_NS : UINT64_MAX;
}
