#include "fuzz/handler/trial.h"

#include "walk/walker.h"

#include <errno.h>
#include <sigwalk/runtime.h>

const char *verdict_text(enum verdict verdict)
{
    static const char *const texts[VERDICT_COUNT] = {
        [VERDICT_SOUND] = "was sound",
        [VERDICT_FAULT] = "faulted",
        [VERDICT_HANG] = "hung",
        [VERDICT_REFUSED] = "refused valid arguments",
        [VERDICT_ERRNO] = "changed errno",
        [VERDICT_TOO_MANY_FRAMES] = "counted more frames than it had room for",
        [VERDICT_BAD_STOP] = "ended with an invalid stop reason",
        [VERDICT_FALSE_LIMIT] = "stopped at the depth limit with room left",
        [VERDICT_BAD_KIND] = "gave a frame of an unknown kind, or with unknown flags",
        [VERDICT_BAD_MODULE] = "gave a frame whose module does not hold its pc",
        [VERDICT_BAD_NAME] = "gave a frame whose name was never interned",
        [VERDICT_STRAY_INLINED] = "gave an inlined frame with no method around it",
    };
    return verdict < VERDICT_COUNT ? texts[verdict] : "failed";
}

static enum verdict judge_frame(const struct sigwalk_frame *frame)
{
    if (frame->kind > SIGWALK_FRAME_INLINED ||
        frame->flags & ~(SIGWALK_FRAME_INTERRUPTED | SIGWALK_FRAME_GUESSED))
        return VERDICT_BAD_KIND;
    if (frame->kind != SIGWALK_FRAME_NATIVE)
        return !frame->name || sigwalk_name_get(frame->name) ? VERDICT_SOUND : VERDICT_BAD_NAME;
    if (!frame->module)
        return VERDICT_SOUND;
    /* A return address may be just past the end. */
    const struct sigwalk_module *module = sigwalk_module_get(frame->module);
    bool inside = module && frame->pc >= module->start && frame->pc <= module->end;
    return inside ? VERDICT_SOUND : VERDICT_BAD_MODULE;
}

/* The walker leaves a frame that it refused just after the last good one. */
static enum verdict judge_refusal(const struct sigwalk_stack *stack)
{
    enum verdict verdict =
        stack->count < stack->capacity ? judge_frame(&stack->frames[stack->count]) : VERDICT_SOUND;
    return verdict == VERDICT_SOUND ? VERDICT_BAD_STOP : verdict;
}

static enum verdict judge_stack(const struct sigwalk_stack *stack)
{
    if (stack->count > stack->capacity)
        return VERDICT_TOO_MANY_FRAMES;
    if ((unsigned)stack->stop >= STOP_REASON_COUNT)
        return VERDICT_BAD_STOP;
    if (stack->stop == SIGWALK_STOP_BAD_PLUGIN)
        return judge_refusal(stack);
    if (stack->stop == SIGWALK_STOP_DEPTH_LIMIT && stack->count < stack->capacity)
        return VERDICT_FALSE_LIMIT;
    bool needs_method = false;
    for (size_t i = 0; i < stack->count; i++) {
        const struct sigwalk_frame *frame = &stack->frames[i];
        enum verdict verdict = judge_frame(frame);
        if (verdict != VERDICT_SOUND)
            return verdict;
        if (needs_method && frame->kind < SIGWALK_FRAME_INTERPRETED)
            return VERDICT_STRAY_INLINED;
        needs_method = frame->kind == SIGWALK_FRAME_INLINED;
    }
    return needs_method && stack->stop == SIGWALK_STOP_ROOT ? VERDICT_STRAY_INLINED : VERDICT_SOUND;
}

enum verdict trial_run(const struct trial *trial, const struct sigwalk_reader *reader,
                       struct sigwalk_frame *frames_end, struct sigwalk_stack *stack)
{
    *stack =
        (struct sigwalk_stack)SIGWALK_STACK_INIT(frames_end - trial->capacity, trial->capacity);
    errno = ECHRNG; /* which nothing in a walk would set */
    char name[SIGWALK_THREAD_NAME_SIZE] = "";
    struct walk_hints named = {.thread_name = name};
    struct walk_hints bounded = {
        .stack_low = trial->stack_low, .stack_high = trial->stack_high, .thread_name = name};
    /* The public call asks plug-ins for no thread's name, so half of the others go round it. */
    if (trial->live)
        walk_from_registers(&trial->registers, &bounded, NULL, stack);
    else if (trial->registers.pc / 4 % 2 && walk_accepts(&trial->registers, stack))
        walk_from_registers(&trial->registers, &named, reader, stack);
    else if (sigwalk_walk_registers(&trial->registers, reader, stack) != 0)
        return VERDICT_REFUSED;
    return errno == ECHRNG ? judge_stack(stack) : VERDICT_ERRNO;
}
