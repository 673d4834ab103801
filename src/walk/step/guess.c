/* Chooses between the frame pointer and a search of the stack. */
#include "walk/step/guess.h"

#include "walk/step/code.h"

/* The keys of pcs at which the code gave no reason to doubt the frame pointer. */
enum { CACHED_PCS = 4096, DOUBTED_FRAMES = 3 };
static _Atomic uint64_t undoubted[CACHED_PCS];

/* The frame that was emitted last. Wrong CFI may have moved the cursor far from it since. */
static struct scanned_frame last_frame(const struct sigwalk_walk *walk)
{
    const struct walk_output *output = &walk->output;
    struct scanned_frame frame = {0, walk->cursor.sp, walk->cursor.fp, false};
    if (walk->scan.last_count == output->count)
        return walk->scan.last;
    memcpy(&frame.pc, output->items + (output->count - 1) * output->item_size, sizeof frame.pc);
    return frame;
}

/* Assembly that leaves the frame pointer alone has an outer function's, which would skip frames.
 * It is seldom far from the leaf, and to doubt every frame would be slow. */
static bool step_below_frame_pointer(struct sigwalk_walk *walk, const struct scanned_frame *frame)
{
    const struct module *module = modules_hinted(&walk->memory, &walk->checked, frame->pc);
    uint64_t key = module ? frame->pc + module->key_offset : frame->pc;
    _Atomic uint64_t *place = &undoubted[key % CACHED_PCS];
    if ((!module && !frame->is_interrupted) || walk->output.count > DOUBTED_FRAMES ||
        atomic_load_explicit(place, memory_order_relaxed) == key)
        return false;
    enum scan_result result = scan_step_by_code(walk, frame);
    if (result == SCAN_STEPPED ||
        (result == SCAN_NO_ANSWER && module && scan_step(walk, frame, frame->fp)))
        return true;
    if (result != SCAN_NOT_TRIED)
        atomic_store_explicit(place, key, memory_order_relaxed);
    return false;
}

bool guess_caller(struct sigwalk_walk *walk, int failure)
{
    bool has_no_cfi = failure == SIGWALK_STOP_NO_CFI || failure == SIGWALK_STOP_UNKNOWN_CODE;
    bool may_have_wrong_cfi =
        failure >= SIGWALK_STOP_BAD_CFI && failure <= SIGWALK_STOP_NO_PROGRESS;
    if (!walk->output.count || (!has_no_cfi && !may_have_wrong_cfi))
        return false;
    walk->has_guessed = true;
    struct scanned_frame frame = last_frame(walk);
    const struct module *module = modules_hinted(&walk->memory, &walk->checked, frame.pc);
    if (module && module->is_go)
        return has_no_cfi && frame_pointer_step(walk) == SIGWALK_CONTINUE;
    if (has_no_cfi && frame_pointer_is_plausible(walk))
        return step_below_frame_pointer(walk, &frame) ||
               frame_pointer_step(walk) == SIGWALK_CONTINUE;
    return scan_step(walk, &frame, 0);
}
