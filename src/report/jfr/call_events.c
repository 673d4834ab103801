/* The events for allocations and waits. Readers add up their sizes and durations, so each has its
 * sample's weight there, and not the size of the one block or wait. */
#include "report/jfr/jfr.h"

/* What JFR has for a time that does not apply. */
#define NO_TIME ((uint64_t)INT64_MIN)

/* Readers match a free to its malloc by this. Captures do not hold the true one. */
static uint64_t made_up_address(const struct context *context, uint64_t block)
{
    return (uint64_t)(context->thread ? context->thread->process->pid : 0) << 40 ^ block;
}

void jfr_put_call_event(GByteArray *body, const struct profile *profile,
                        const struct timed_sample *sample, uint64_t thread)
{
    const struct context *context = context_at(profile, sample->context);
    const char *metric = context->metric->name;
    uint32_t stack = sample->stack;
    const struct function *leaf = jfr_take_class(profile, sample->context, &stack);
    uint64_t ticks = jfr_ticks(profile, sample->time_ns);
    uint64_t weight = sample->amount.weight, class = jfr_class_key(leaf);
    uint64_t wait_start = ticks - MIN(ticks, sample->own_amount);
    uint64_t address = made_up_address(context, sample->block);

    if (g_str_equal(metric, "nativelive")) {
        if (!sample->stack)
            JFR_PUT_NUMBERS(body, JFR_FREE, ticks, thread, 0, address);
    } else if (!sample->stack) {
        return;
    } else if (g_str_equal(metric, "nativemem")) {
        JFR_PUT_NUMBERS(body, JFR_MALLOC, ticks, thread, stack, address, weight);
    } else if (g_str_equal(metric, "nativelock")) {
        JFR_PUT_NUMBERS(body, JFR_NATIVE_LOCK, wait_start, weight, thread, stack, 0);
    } else if (g_str_equal(metric, "alloc")) {
        JFR_PUT_NUMBERS(body, JFR_ALLOCATION_SAMPLE, ticks, thread, stack, class, weight);
    } else if (g_str_equal(metric, "live")) {
        JFR_PUT_NUMBERS(body, JFR_LIVE_OBJECT, profile->duration_ns, thread, stack, class, weight,
                        ticks);
    } else if (!g_str_equal(metric, "lock")) {
        JFR_PUT_NUMBERS(body, JFR_WEIGHTED_SAMPLE, ticks, thread, stack);
        jfr_put_string(body, metric);
        jfr_put_number(body, weight);
    } else if (leaf && g_str_has_prefix(leaf->name, "java.util.concurrent.locks.")) {
        JFR_PUT_NUMBERS(body, JFR_THREAD_PARK, wait_start, weight, thread, stack, class, NO_TIME,
                        NO_TIME, 0);
    } else {
        JFR_PUT_NUMBERS(body, JFR_MONITOR_ENTER, wait_start, weight, thread, stack, class, 0, 0);
    }
}
