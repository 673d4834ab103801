#include "runtimes/cpython/handler/run.h"

/* Brent's method. In the eval loop's prologue, old links may form a ring. */
struct ring_check {
    uint64_t seen;
    size_t steps;
};

static bool has_come_round(struct ring_check *check, uint64_t address)
{
    if (address == check->seen)
        return true;
    check->steps++;
    if (!(check->steps & (check->steps - 1)))
        check->seen = address;
    return false;
}

static void add_frame(struct run *run, const struct python_frame *frame)
{
    if (run->count < KEPT_FRAMES)
        run->frames[run->count] = *frame;
    run->count++;
}

/* From 3.12. Returns the address of the entry frame that ends the run, or 0. */
static uint64_t read_to_entry(const struct vm *vm, uint64_t address, struct run *run,
                              struct python_frame *entry)
{
    for (struct ring_check check = {0};
         !has_come_round(&check, address) && frame_read(vm, address, entry);
         address = entry->previous) {
        if (entry->is_entry)
            return address;
        add_frame(run, entry);
    }
    return 0;
}

/* In 3.11. A generator that throw() passes through keeps its old `is_entry`, so that alone does not
 * end the run. */
static bool read_to_caller(const struct vm *vm, uint64_t address, uint64_t caller, struct run *run)
{
    struct python_frame frame = {.is_entry = true};
    for (struct ring_check check = {0}; address != caller; address = frame.previous) {
        if (has_come_round(&check, address) || !frame_read(vm, address, &frame))
            return false;
        add_frame(run, &frame);
    }
    return frame.is_entry;
}

/* 3.11 pops a frame before it unlinks it, and a new _PyCFrame may still name an old frame. */
static uint64_t skip_if_dead(const struct vm *vm, uint64_t address, struct sigwalk_range free_data)
{
    struct python_frame frame;
    bool is_dead = address >= free_data.start && address < free_data.end;
    return is_dead && frame_read(vm, address, &frame) ? frame.previous : address;
}

static void read_from_cframe(const struct vm *vm, uint64_t cframe, struct sigwalk_range free_data,
                             struct run *run)
{
    const struct python_offsets *at = &vm->layout->at;
    uint64_t first, caller;
    /* The root, inside the thread's state, has no previous one. */
    if (!sigwalk_read_word(vm->walk, cframe + at->cframe.previous, &run->next_top) ||
        !run->next_top)
        return;
    run->marker = cframe;
    run->is_broken = true;
    if (!sigwalk_read_word(vm->walk, cframe + at->cframe.frame, &first) ||
        !sigwalk_read_word(vm->walk, run->next_top + at->cframe.frame, &caller))
        return;
    first = skip_if_dead(vm, first, free_data);
    struct python_frame entry;
    run->is_broken = vm->layout->minor == 11
                         ? !read_to_caller(vm, first, caller, run)
                         : !read_to_entry(vm, first, run, &entry) || entry.previous != caller;
}

void run_read(const struct vm *vm, uint64_t top, struct sigwalk_range free_data, struct run *run)
{
    run->marker = run->next_top = run->count = 0;
    run->is_broken = false;
    if (!top)
        return;
    if (vm->layout->at.cframe.previous) {
        read_from_cframe(vm, top, free_data, run);
        return;
    }
    struct python_frame entry;
    run->marker = read_to_entry(vm, top, run, &entry);
    run->is_broken = !run->marker;
    run->next_top = run->marker ? entry.previous : 0;
}

/* Replaces a full set of kept frames with the next. */
static bool read_more(const struct vm *vm, struct run *run)
{
    uint64_t address = run->frames[KEPT_FRAMES - 1].previous;
    run->count -= KEPT_FRAMES;
    for (size_t i = 0; i < run->count && i < KEPT_FRAMES; address = run->frames[i++].previous)
        if (!frame_read(vm, address, &run->frames[i]))
            return false;
    return true;
}

int run_emit(const struct vm *vm, struct run *run, const struct sigwalk_frame *native)
{
    uint8_t flags = native->flags;
    if (!run->count)
        return SIGWALK_OMIT_FRAME;
    while (run->count > KEPT_FRAMES) {
        int result = frames_emit(vm, run->frames, KEPT_FRAMES, native->pc, &flags);
        if (result != SIGWALK_CONTINUE)
            return result;
        if (!read_more(vm, run))
            return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    }
    return frames_emit(vm, run->frames, run->count, native->pc, &flags);
}
