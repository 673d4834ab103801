/* The registered runtimes, and the calls to them that move the cursor. */
#include "walk/step/runtimes.h"

#include <errno.h>
#include <string.h>

HOT_DATA static struct sigwalk_runtime runtimes[1 + SIGWALK_MAX_RUNTIMES];
static _Atomic uint32_t last_id;
HOT_DATA static _Atomic uint32_t published;
HOT_DATA _Atomic uint32_t inspecting_runtimes;

int sigwalk_runtime_register(const struct sigwalk_runtime *runtime)
{
    struct sigwalk_runtime copy = {0};
    if (!runtime || runtime->size < offsetof(struct sigwalk_runtime, anchor))
        return -EINVAL;
    size_t size = runtime->size < sizeof copy ? runtime->size : sizeof copy;
    memcpy(&copy, runtime, size - size % sizeof(void *));
    if (copy.claims ? !copy.step : !copy.inspect)
        return -EINVAL;
    uint32_t id = last_id;
    do {
        if (id == SIGWALK_MAX_RUNTIMES)
            return -ENOSPC;
    } while (!atomic_compare_exchange_weak(&last_id, &id, id + 1));
    /* One that inspects may never find its runtime, and must then cost nothing. */
    if (copy.claims && !copy.inspect)
        names_reserve();
    runtimes[++id] = copy;
    published |= 1U << id;
    if (copy.inspect)
        inspecting_runtimes |= 1U << id;
    return 0;
}

const char *sigwalk_runtime_name(uint32_t id)
{
    return id <= SIGWALK_MAX_RUNTIMES && published >> id & 1 ? runtimes[id].name : NULL;
}

HOT_IN_WALK const struct sigwalk_runtime *runtime_select(struct sigwalk_walk *walk, unsigned id)
{
    walk->calls.current = (uint8_t)id;
    return &runtimes[id];
}

HOT_IN_WALK int runtime_check_result(const struct sigwalk_walk *walk, int result)
{
    if (walk->calls.forced_stop)
        return walk->calls.forced_stop;
    if (result < SIGWALK_CONTINUE || result > SIGWALK_STOP_BAD_PLUGIN ||
        (result == SIGWALK_STOP_DEPTH_LIMIT && walk->output.count < walk->output.capacity))
        return SIGWALK_STOP_BAD_PLUGIN;
    return result;
}

/* A callback moves a copy of the cursor, which is taken only if it has gone the right way. */
HOT_IN_WALK static int accept_move(struct sigwalk_walk *walk, const struct sigwalk_cursor *moved)
{
    if (moved->flags & SIGWALK_CURSOR_NEW_STACK) {
        if (walk->calls.stack_switches++ == SIGWALK_MAX_STACK_SWITCHES)
            return SIGWALK_STOP_WORK_LIMIT;
    } else if (moved->sp < walk->cursor.sp) {
        return SIGWALK_STOP_NO_PROGRESS;
    }
    walk->cursor = *moved;
    walk->cursor.size = sizeof walk->cursor;
    walk->cursor.flags &= SIGWALK_FRAME_INTERRUPTED | SIGWALK_FRAME_GUESSED;
    if (!CPU_HAS_LINK)
        walk->cursor.link = 0;
    walk_forget_registers(walk);
    return SIGWALK_CONTINUE;
}

HOT_IN_WALK int runtime_step_by(struct sigwalk_walk *walk, unsigned id)
{
    const struct sigwalk_runtime *runtime = runtime_select(walk, id);
    struct sigwalk_cursor moved = walk->cursor;
    walk->calls.stepped |= 1U << id;
    int result = runtime_check_result(walk, runtime->step(runtime->data, walk, &moved));
    if (result != SIGWALK_CONTINUE)
        return result;
    bool stood_still = moved.pc == walk->cursor.pc && moved.sp == walk->cursor.sp;
    return stood_still ? SIGWALK_STOP_NO_PROGRESS : accept_move(walk, &moved);
}

HOT_IN_WALK bool runtime_step(struct sigwalk_walk *walk, int *result)
{
    for (uint32_t set = published; set; set &= set - 1) {
        unsigned id = (unsigned)__builtin_ctz(set);
        const struct sigwalk_runtime *runtime = runtime_select(walk, id);
        if (!runtime->claims)
            continue;
        size_t count = walk->output.count;
        bool claimed = runtime->claims(runtime->data, walk, walk->cursor.pc);
        if (claimed || walk->calls.forced_stop) {
            *result = walk->calls.forced_stop ? walk->calls.forced_stop : runtime_step_by(walk, id);
            return true;
        }
        /* The native step that follows counts on the room that there was. */
        if (walk->output.count > count && walk->output.count == walk->output.capacity) {
            *result = SIGWALK_STOP_BAD_PLUGIN;
            return true;
        }
    }
    return false;
}

bool runtime_owns_code(struct sigwalk_walk *walk, uint64_t pc)
{
    size_t capacity = walk->output.capacity;
    bool is_owned = false;
    walk->output.capacity = walk->output.count; /* it may emit nothing */
    for (uint32_t set = published; set && !is_owned; set &= set - 1) {
        const struct sigwalk_runtime *runtime = runtime_select(walk, (unsigned)__builtin_ctz(set));
        is_owned = runtime->claims && runtime->claims(runtime->data, walk, pc);
    }
    walk->output.capacity = capacity;
    return is_owned;
}

int runtime_anchor(struct sigwalk_walk *walk)
{
    int failure = SIGWALK_STOP_NO_ANCHOR;
    for (uint32_t set = published; set; set &= set - 1) {
        unsigned id = (unsigned)__builtin_ctz(set);
        const struct sigwalk_runtime *runtime = runtime_select(walk, id);
        if (!runtime->anchor)
            continue;
        struct sigwalk_cursor moved = walk->cursor;
        moved.flags = SIGWALK_FRAME_GUESSED;
        moved.link = 0;
        int result = runtime_check_result(walk, runtime->anchor(runtime->data, walk, &moved));
        if (result == SIGWALK_CONTINUE) {
            walk->calls.stepped |= 1U << id;
            return accept_move(walk, &moved);
        }
        if (result != SIGWALK_STOP_NO_ANCHOR)
            failure = result;
    }
    return failure;
}
