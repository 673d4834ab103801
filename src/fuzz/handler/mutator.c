#include "fuzz/handler/mutator.h"

#include "cpu.h"

#include <string.h>

enum { WORD_SIZE = 8, STACK_REACH = 8 << 20, SPARE_FRAMES = 64 };

static bool read_and_note(void *data, uint64_t address, void *buffer, size_t size)
{
    struct mutator *mutator = data;
    if (!image_read(&mutator->image, address, buffer, size))
        return false;
    bool on_stack = address - mutator->trial.registers.value[CPU_SP] < STACK_REACH;
    struct targets *targets = on_stack ? &mutator->stack : &mutator->elsewhere;
    for (size_t done = 0; done < size && targets->count < MAX_TARGETS;) {
        size_t part = WORD_SIZE - (address + done) % WORD_SIZE;
        part = part < size - done ? part : size - done;
        targets->items[targets->count++] = (struct target){address + done, part};
        done += part;
    }
    return true;
}

/* From the stack pointer's page up, for as long as the walk read every page. */
static void bound_stack(struct trial *trial, struct image *image)
{
    bool grows = image->grows;
    image->grows = false;
    trial->stack_low = trial->stack_high =
        trial->registers.value[CPU_SP] & -(uint64_t)IMAGE_PAGE_SIZE;
    while (image_at(image, trial->stack_high))
        trial->stack_high += IMAGE_PAGE_SIZE;
    image->grows = grows;
}

enum verdict mutator_survey(struct mutator *mutator, struct sigwalk_frame *frames_end)
{
    struct sigwalk_stack stack;
    mutator->stack.count = mutator->elsewhere.count = mutator->change_count = 0;
    struct sigwalk_reader reader = {sizeof reader, read_and_note, mutator};
    enum verdict verdict = trial_run(&mutator->trial, &reader, frames_end, &stack);
    mutator->pc_count = verdict == VERDICT_SOUND ? stack.count : 0;
    for (size_t i = 0; i < mutator->pc_count; i++)
        mutator->pcs[i] = stack.frames[i].pc;
    bound_stack(&mutator->trial, &mutator->image);
    mutator->original = mutator->trial;
    if (mutator->pc_count + SPARE_FRAMES < mutator->trial.capacity)
        mutator->original.capacity = (uint32_t)mutator->pc_count + SPARE_FRAMES;
    return verdict;
}

/* Takes one of `count` choices out of `*entropy`. */
static uint64_t pick(uint64_t *entropy, uint64_t count)
{
    uint64_t picked = *entropy % count;
    *entropy /= count;
    return picked;
}

static const struct target *pick_target(const struct mutator *mutator, uint64_t *entropy)
{
    bool on_stack = pick(entropy, 2) || !mutator->elsewhere.count;
    const struct targets *targets = on_stack ? &mutator->stack : &mutator->elsewhere;
    return targets->count ? &targets->items[pick(entropy, targets->count)] : NULL;
}

/* Random bits seldom get past a first check, so most new values are near ones that are real. */
static uint64_t new_value(struct mutator *mutator, uint64_t old, uint64_t how, uint64_t noise)
{
    static const uint64_t edges[] = {0,
                                     1,
                                     UINT64_MAX,
                                     UINT64_MAX - 7,
                                     INT64_MAX,
                                     INT32_MAX,
                                     UINT64_C(1) << 31,
                                     UINT64_C(1) << 47,
                                     UINT64_C(1) << 63};
    const struct target *other;
    switch (how % 10) {
    case 0:
        return old ^ UINT64_C(1) << noise % 64;
    case 1:
        return old + noise % 33 - 16;
    case 2:
        return old + (noise % 129 - 64) * WORD_SIZE;
    case 3:
        return edges[noise % (sizeof edges / sizeof edges[0])];
    case 4: /* about to cross into the next page, which may not be there */
        return (old | (IMAGE_PAGE_SIZE - 1)) - noise % 16;
    case 5:
        return old ^ noise % (1 << 20);
    case 6:
        if (!mutator->pc_count)
            return noise;
        old = mutator->pcs[pick(&noise, mutator->pc_count)];
        return pick(&noise, 2) ? old : old + noise % 512 - 256;
    case 7:
        other = pick_target(mutator, &noise);
        return other ? other->address : noise;
    case 8:
        other = pick_target(mutator, &noise);
        if (other)
            image_read(&mutator->image, other->address, &old, other->size);
        return old;
    default:
        return noise;
    }
}

static void change_memory(struct mutator *mutator, uint64_t choice, uint64_t how, uint64_t noise)
{
    const struct target *target = pick_target(mutator, &choice);
    if (!target || mutator->change_count == MAX_MUTATIONS)
        return;
    struct change *change = &mutator->changes[mutator->change_count++];
    *change = (struct change){image_at(&mutator->image, target->address), target->size, 0};
    memcpy(&change->old, change->bytes, change->size);
    uint64_t value = new_value(mutator, change->old, how, noise);
    memcpy(change->bytes, &value, change->size);
}

static void change_register(struct mutator *mutator, uint64_t choice, uint64_t how, uint64_t noise)
{
    struct sigwalk_registers *registers = &mutator->trial.registers;
    uint64_t *const favourites[] = {&registers->pc, &registers->pc, &registers->value[CPU_SP],
                                    &registers->value[CPU_FP]};
    uint64_t which = pick(&choice, 6), number = pick(&choice, CPU_REGISTER_COUNT);
    uint64_t *value = which < 4 ? favourites[which] : &registers->value[number];
    if (which == 5 && number != CPU_SP)
        registers->known &= ~(1U << number);
    else
        *value = new_value(mutator, *value, how, noise);
}

void mutator_apply(struct mutator *mutator, uint32_t choice, uint64_t noise)
{
    uint64_t rest = choice, what = pick(&rest, 32), how = pick(&rest, 10);
    if (what == 0)
        mutator->trial.capacity = (uint32_t)(1 + noise % mutator->original.capacity);
    else if (what < 12 || mutator->trial.live)
        change_register(mutator, rest, how, noise);
    else
        change_memory(mutator, rest, how, noise);
}

enum verdict mutator_run(struct mutator *mutator, struct sigwalk_frame *frames_end,
                         struct sigwalk_stack *stack)
{
    struct sigwalk_reader reader = {sizeof reader, image_read, &mutator->image};
    return trial_run(&mutator->trial, &reader, frames_end, stack);
}

void mutator_undo(struct mutator *mutator)
{
    while (mutator->change_count) {
        const struct change *change = &mutator->changes[--mutator->change_count];
        memcpy(change->bytes, &change->old, change->size);
    }
    mutator->trial = mutator->original;
}
