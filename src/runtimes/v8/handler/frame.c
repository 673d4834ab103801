#include "runtimes/v8/handler/frame.h"

#include "cpu.h"
#include "runtimes/v8/handler/heap.h"

#include <string.h>

/* From SLOT_BYTECODE_OFFSET up. */
struct slots {
    uint64_t bytecode_offset, bytecode, argument_count, function, marker, caller_fp, caller_pc;
};

/* Copies the stack to the end of a page, which the next frames are likely to be in. */
static bool read_slots(struct v8_run *run, uint64_t fp, struct slots *slots)
{
    enum { PAGE = 4096 };
    uint64_t start = fp - SLOT_BYTECODE_OFFSET, end = start + sizeof *slots;
    if (fp % V8_WORD || fp < PAGE || fp >> 56)
        return false;
    if (start < run->copied.start || end > run->copied.end) {
        run->copied = (struct sigwalk_range){start, (end + PAGE - 1) / PAGE * PAGE};
        if (!sigwalk_read(run->view->walk, start, run->stack, run->copied.end - start)) {
            run->copied.end = 0;
            return false;
        }
    }
    memcpy(slots, run->stack + (start - run->copied.start), sizeof *slots);
    return true;
}

static uint64_t register_of(const struct v8_run *run, unsigned number)
{
    uint64_t value;
    return sigwalk_read_register(run->view->walk, number, &value) ? value : 0;
}

/* A prologue may have been interrupted, and then the function is still in its register. */
static void forget_unwritten(const struct v8_run *run, uint64_t fp, struct slots *slots)
{
    if (fp - SLOT_BYTECODE_OFFSET < run->lowest_sp)
        slots->bytecode = slots->bytecode_offset = 0;
    if (fp - SLOT_MARKER < run->lowest_sp)
        slots->marker = 0;
    if (fp - SLOT_FUNCTION < run->lowest_sp)
        slots->function = register_of(run, run->view->engine->cpu.function);
}

/* The frame has the offset only as of the last call. */
static int32_t bytecode_offset_of(const struct v8_run *run, const struct slots *slots,
                                  bool is_in_handler)
{
    const struct v8_conventions *cpu = &run->view->engine->cpu;
    uint64_t first = run->view->layout->bytecode_data - 1U;
    if (is_in_handler && !run->has_moved && register_of(run, cpu->bytecode) == slots->bytecode) {
        uint64_t offset = register_of(run, cpu->bytecode_offset) - first;
        if (offset < v8_word(run->view, untagged(slots->bytecode) + ARRAY_LENGTH) >> 32)
            return (int32_t)offset;
    }
    uint64_t offset = (slots->bytecode_offset >> 32) - first;
    return is_smi(slots->bytecode_offset) && offset < INT32_MAX ? (int32_t)offset : -1;
}

static void describe_framed(const struct v8_run *run, struct v8_builtin builtin,
                            const struct slots *slots, struct v8_frame *frame)
{
    bool is_in_handler = builtin.role == BUILTIN_HANDLER;
    bool has_context = is_pointer(slots->marker);
    /* With no marker yet, only code that makes JavaScript's frames can be trusted to be in one. */
    if (frame->marker ||
        (!has_context && builtin.role != BUILTIN_NONE && builtin.role != BUILTIN_INTERPRETER))
        return;
    frame->function = slots->function;
    frame->bytecode = slots->bytecode;
    frame->bytecode_offset = bytecode_offset_of(run, slots, is_in_handler);
    if (is_in_handler || builtin.role == BUILTIN_INTERPRETER) {
        frame->type = FRAME_INTERPRETED;
        frame->builtin_name = 0;
    } else if (builtin.role == BUILTIN_PLAIN || builtin.role == BUILTIN_BARRIER) {
        /* Its own function has no script. Any other means that we missed a return address. */
        frame->function_flags = SIGWALK_FRAME_GUESSED;
    }
}

static void describe_frameless(const struct v8_run *run, struct v8_builtin builtin,
                               enum v8_shape shape, struct v8_frame *frame)
{
    bool starts_function = builtin.role == BUILTIN_NONE || builtin.role == BUILTIN_INTERPRETER ||
                           builtin.role == BUILTIN_PROLOGUE;
    if (starts_function && shape == SHAPE_BEFORE_FRAME && is_interrupted(frame) && !run->has_moved)
        frame->function = register_of(run, run->view->engine->cpu.function);
}

/* While the deoptimiser works out the new frames, the old one is gone from the stack. Its record,
 * whose address is the last thing pushed, tells where that frame was and who called it. */
static bool leave_removed_frame(const struct v8_run *run, struct v8_frame *frame,
                                struct sigwalk_cursor *caller)
{
    enum {
        PUSHED_WORDS = 3,
        RECORD_WORDS = 32,
        FUNCTION = 1,
        CALLER_FP = 1,
        CALLER_PC,
        OWN_FP = 5
    };
    const struct sigwalk_cursor *cursor = run->cursor;
    for (uint64_t slot = cursor->sp; slot < cursor->sp + PUSHED_WORDS * V8_WORD; slot += V8_WORD) {
        uint64_t record[RECORD_WORDS];
        if (!sigwalk_read(run->view->walk, v8_word(run->view, slot), record, sizeof record))
            continue;
        for (const uint64_t *top = record; top + OWN_FP < record + RECORD_WORDS; top++) {
            if (*top != slot + V8_WORD || top[OWN_FP] != cursor->fp || !top[CALLER_PC])
                continue;
            frame->function = record[FUNCTION];
            caller->sp = *top;
            caller->fp = top[CALLER_FP];
            caller->pc = cpu_strip_return_address(top[CALLER_PC]);
            return true;
        }
    }
    return false;
}

static enum v8_shape shape_of(struct v8_run *run, struct v8_builtin builtin,
                              struct sigwalk_cursor *caller)
{
    /* A handler that has no frame stands on the interpreter's, and the deoptimiser on that which it
     * takes apart. */
    if (builtin.role == BUILTIN_HANDLER || builtin.role == BUILTIN_DEOPTIMIZER ||
        (builtin.role == BUILTIN_NONE && !(run->cursor->flags & SIGWALK_FRAME_INTERRUPTED)))
        return SHAPE_FRAMED;
    return v8_shape_find(run, builtin, caller);
}

int v8_leave_frame(struct v8_run *run, struct v8_frame *frame)
{
    struct sigwalk_cursor *cursor = run->cursor, caller = {.size = cursor->size};
    *frame = (struct v8_frame){.pc = cursor->pc,
                               .bytecode_offset = -1,
                               .flags = (uint8_t)cursor->flags,
                               .is_deoptimizing = run->callee == BUILTIN_DEOPTIMIZER};
    struct v8_builtin builtin = v8_builtin_at(run->view, cursor->pc - !is_interrupted(frame));
    builtin.pc += !is_interrupted(frame);
    frame->type = builtin.role == BUILTIN_NONE ? FRAME_GENERATED : FRAME_BUILTIN;
    frame->builtin_name = builtin.role == BUILTIN_HANDLER ? 0 : builtin.name;

    enum v8_shape shape = shape_of(run, builtin, &caller);
    frame->has_frame = shape == SHAPE_FRAMED || shape == SHAPE_POPPING_FRAME;
    struct slots slots;
    bool is_deoptimizer = builtin.role == BUILTIN_DEOPTIMIZER;
    bool has_slots = cursor->fp >= cursor->sp + (is_deoptimizer ? SLOT_FUNCTION : 0) &&
                     read_slots(run, cursor->fp, &slots);
    if (has_slots && shape != SHAPE_POPPING_FRAME)
        forget_unwritten(run, cursor->fp, &slots);
    frame->marker = has_slots ? marker_in(slots.marker) : 0;
    if (!frame->has_frame) {
        describe_frameless(run, builtin, shape, frame);
    } else if (has_slots) {
        bool is_entry = frame->marker == MARKER_ENTRY || frame->marker == MARKER_CONSTRUCT_ENTRY;
        describe_framed(run, builtin, &slots, frame);
        caller.pc = cpu_strip_return_address(slots.caller_pc);
        caller.fp = slots.caller_fp;
        caller.sp = cursor->fp + (is_entry ? run->view->engine->cpu.entry_frame_top : 2 * V8_WORD);
    } else if (!cursor->fp) {
        return SIGWALK_STOP_UNKNOWN_REGISTER;
    } else if (!is_deoptimizer || !leave_removed_frame(run, frame, &caller)) {
        return is_deoptimizer ? SIGWALK_STOP_DEOPTIMIZING : SIGWALK_STOP_BAD_RUNTIME_FRAME;
    }
    *cursor = caller;
    run->has_moved = true;
    run->callee = builtin.role;
    return SIGWALK_CONTINUE;
}
