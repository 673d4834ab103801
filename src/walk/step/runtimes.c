/* The registered runtimes, and what their callbacks may call. */
#include "walk/step/walk.h"

#include <errno.h>
#include <string.h>

HOT_DATA static struct sigwalk_runtime runtimes[SIGWALK_MAX_RUNTIMES];
HOT_DATA static _Atomic unsigned reserved, published; /* the second has one bit for each runtime */

int sigwalk_runtime_register(const struct sigwalk_runtime *runtime)
{
    if (!runtime || runtime->size < offsetof(struct sigwalk_runtime, anchor) || !runtime->claims ||
        !runtime->step)
        return -EINVAL;
    unsigned index = reserved;
    do {
        if (index == SIGWALK_MAX_RUNTIMES)
            return -ENOSPC;
    } while (!atomic_compare_exchange_weak(&reserved, &index, index + 1));
    names_reserve();
    size_t size = runtime->size < sizeof *runtime ? runtime->size : sizeof *runtime;
    memcpy(&runtimes[index], runtime, size - size % sizeof(void *));
    published |= 1U << index;
    return 0;
}

const char *sigwalk_runtime_name(uint32_t id)
{
    return id - 1 < SIGWALK_MAX_RUNTIMES && published >> (id - 1) & 1 ? runtimes[id - 1].name
                                                                      : NULL;
}

static const struct sigwalk_runtime *select_runtime(struct sigwalk_walk *walk, unsigned set)
{
    walk->runtime = (unsigned)__builtin_ctz(set);
    return &runtimes[walk->runtime];
}

/* A callback moves a copy of the cursor, which is taken only if it has gone the right way. */
HOT_IN_WALK static int accept_move(struct sigwalk_walk *walk, const struct sigwalk_cursor *moved)
{
    if (moved->sp < walk->cursor.sp)
        return SIGWALK_STOP_NO_PROGRESS;
    walk->cursor = *moved;
    walk->cursor.size = sizeof walk->cursor;
    walk->cursor.flags &= SIGWALK_FRAME_INTERRUPTED | SIGWALK_FRAME_GUESSED;
    walk_forget_registers(walk);
    return SIGWALK_CONTINUE;
}

HOT_IN_WALK bool runtime_step(struct sigwalk_walk *walk, int *result)
{
    for (unsigned set = published; set; set &= set - 1) {
        const struct sigwalk_runtime *runtime = select_runtime(walk, set);
        if (!runtime->claims(runtime->data, walk, walk->cursor.pc))
            continue;
        struct sigwalk_cursor moved = walk->cursor;
        *result = runtime->step(runtime->data, walk, &moved);
        if (*result == SIGWALK_CONTINUE)
            *result = moved.pc == walk->cursor.pc && moved.sp == walk->cursor.sp
                          ? SIGWALK_STOP_NO_PROGRESS
                          : accept_move(walk, &moved);
        return true;
    }
    return false;
}

int runtime_anchor(struct sigwalk_walk *walk)
{
    int failure = SIGWALK_STOP_NO_ANCHOR;
    for (unsigned set = published; set; set &= set - 1) {
        const struct sigwalk_runtime *runtime = select_runtime(walk, set);
        struct sigwalk_cursor moved = walk->cursor;
        moved.flags = SIGWALK_FRAME_GUESSED;
        moved.link = 0;
        int result =
            runtime->anchor ? runtime->anchor(runtime->data, walk, &moved) : SIGWALK_STOP_NO_ANCHOR;
        if (result == SIGWALK_CONTINUE)
            return accept_move(walk, &moved);
        if (result != SIGWALK_STOP_NO_ANCHOR)
            failure = result;
    }
    return failure;
}

static inline bool read_for_runtime(struct memory *memory, uint64_t address, void *buffer,
                                    size_t size)
{
    if (memory->method == MEMORY_GUARDED && !memory->reader && address >= MEMORY_PAGE)
        return cpu_guarded_copy(buffer, address, size);
    return memory_read(memory, address, buffer, size);
}

HOT_IN_WALK bool sigwalk_read(struct sigwalk_walk *walk, uint64_t address, void *buffer,
                              size_t size)
{
    return read_for_runtime(&walk->memory, address, buffer, size);
}

HOT_IN_WALK bool sigwalk_read_word(struct sigwalk_walk *walk, uint64_t address, uint64_t *word)
{
    return read_for_runtime(&walk->memory, address, word, sizeof *word);
}

HOT_IN_WALK bool sigwalk_read_register(struct sigwalk_walk *walk, unsigned number, uint64_t *value)
{
    if (number == CPU_SP || (number == CPU_FP && walk->cursor.fp)) {
        *value = number == CPU_SP ? walk->cursor.sp : walk->cursor.fp;
        return true;
    }
    if (walk->lag || number >= CPU_REGISTER_COUNT || !(walk->registers.known >> number & 1))
        return false;
    *value = walk->registers.value[number];
    return true;
}

int32_t sigwalk_walk_thread(struct sigwalk_walk *walk)
{
    return walk->hints.tid ? walk->hints.tid : memory_own_tid(&walk->memory);
}

HOT_IN_WALK bool sigwalk_walk_is_live(const struct sigwalk_walk *walk)
{
    return !walk->memory.reader;
}

HOT_IN_WALK void *sigwalk_walk_state(struct sigwalk_walk *walk)
{
    uint8_t *state = walk->states[walk->runtime];
    if (!(walk->states_cleared >> walk->runtime & 1))
        memset(state, 0, SIGWALK_RUNTIME_STATE_SIZE);
    walk->states_cleared |= 1U << walk->runtime;
    return state;
}

HOT_IN_WALK bool sigwalk_emit(struct sigwalk_walk *walk, const struct sigwalk_frame *frame,
                              size_t frame_size)
{
    struct walk_output *output = &walk->output;
    if (output->count == output->capacity || frame_size < sizeof *frame)
        return false;
    uint8_t *item = output->items + output->count * output->item_size;
    if (output->item_size != sizeof frame->pc) {
        memcpy(item, frame, sizeof *frame);
        ((struct sigwalk_frame *)item)->runtime =
            frame->kind == SIGWALK_FRAME_NATIVE ? 0 : (uint16_t)(walk->runtime + 1);
    } else if (frame->kind != SIGWALK_FRAME_INLINED) { /* which has no return address of its own */
        memcpy(item, &frame->pc, sizeof frame->pc);
    } else {
        return true;
    }
    output->count++;
    return true;
}
