/* Frames of compiled methods and of native methods' wrappers. */
#include "runtimes/hotspot/handler/anchor.h"
#include "runtimes/hotspot/handler/method.h"
#include "runtimes/hotspot/handler/nmethod.h"
#include "runtimes/hotspot/handler/run.h"
#include "runtimes/hotspot/handler/symbol.h"

/* A lap is longer than any stretch for which a method keeps extra words on the stack. So code that
 * runs for one, and ends with sp where it was, is in the method's body. */
enum { LAP_STEPS = 160, MAX_LAPS = 16 };

enum outcome {
    NOT_FOUND,
    FOUND,
    /* The code alone shows that the frame is complete at this pc, whatever the registers hold. */
    FOUND_WHOLE,
    /* The pc is in the stub by which the method calls the interpreter: its frame comes next. */
    FOUND_SELF
};

/* The path on which a yield succeeds replaces sp, to return past all of the virtual thread's
 * frames. Until it has, they are still there. */
static bool within_frame(const struct run *run, const struct java_frame *caller)
{
    return !run->vm->state->yielding || !run->sp_was_replaced ||
           caller->sp <= run->start->sp + run->blob->frame_size;
}

static enum outcome leave_whole(const struct run *run, uint64_t sp, struct java_frame *caller)
{
    return run_leave_frame(run, sp + run->blob->frame_size, caller) ? FOUND : NOT_FOUND;
}

static uint64_t sp_of(const struct run *run)
{
    return register_or_zero(&run->registers, run->vm->layout->cpu.sp);
}

/* The frame is complete at the calls that the VM knows of. */
static enum outcome after_call(const struct run *run, struct java_frame *caller)
{
    if (run->blob->kind == BLOB_NATIVE_METHOD)
        return run->anchor_sp ? leave_whole(run, run->anchor_sp, caller) : NOT_FOUND;
    return nmethod_describes(run->vm, run->blob, run->pc) ? leave_whole(run, sp_of(run), caller)
                                                          : NOT_FOUND;
}

static enum outcome after_exit(const struct run *run, struct java_frame *caller)
{
    const struct instruction *exit = &run->instruction;
    struct blob target = {.kind = BLOB_STUB};
    if (run->blob->kind == BLOB_METHOD && exit->flow != FLOW_RETURN) {
        uint64_t pc =
            exit->flow == FLOW_JUMP ? exit->target : register_or_zero(&run->registers, exit->via);
        /* An unknown target comes from a switch's table. */
        if (!blob_find(run->vm, pc, &target) || target.kind == BLOB_EXCEPTION)
            return leave_whole(run, sp_of(run), caller);
        /* The deoptimisation handler acts as if it had been called. */
        if (target.kind == BLOB_DEOPTIMIZER)
            return leave_whole(run, sp_of(run) + pushed_by_call(run->vm), caller);
    }
    if (!run_find_caller(run, caller) || !within_frame(run, caller))
        return NOT_FOUND;
    return target.kind == BLOB_ADAPTER && blob_holds(run->blob, caller->pc) ? FOUND_SELF : FOUND;
}

/* A computed jump is judged by a register's value, so it shows nothing about other times. */
static bool shows_whole_frame(const struct run *run, const struct java_frame *caller)
{
    uint64_t top = run->start->sp + run->blob->frame_size;
    enum flow flow = run->instruction.flow;
    return caller->sp == top && flow != FLOW_JUMP_REGISTER && flow != FLOW_JUMP_MEMORY &&
           !run->sp_was_replaced && !run_has_stored(run, top - WORD) &&
           !run_has_stored(run, top - 2 * WORD);
}

/* Not inlined, so that a run is on the stack only while it is needed. */
HOT_IN_JAVA __attribute__((noinline)) static enum outcome
find_caller(const struct vm *vm, const struct blob *blob, const struct java_frame *frame,
            struct java_frame *caller)
{
    struct run run;
    run_start(&run, vm, blob, frame, LAP_STEPS);
    enum outcome outcome = NOT_FOUND;
    unsigned laps = 0;
    for (enum run_event event;
         !outcome && laps < MAX_LAPS && (event = run_next(&run)) != RUN_STUCK;) {
        if (event == RUN_TOO_LONG) {
            if (blob->kind == BLOB_METHOD && sp_of(&run) == frame->sp)
                outcome = leave_whole(&run, frame->sp, caller);
            run.steps_left = LAP_STEPS;
            laps++;
        } else {
            outcome = event == RUN_CALLED ? after_call(&run, caller) : after_exit(&run, caller);
        }
    }
    if (outcome == FOUND && shows_whole_frame(&run, caller))
        return FOUND_WHOLE;
    if (outcome || !blob->frame_size)
        return outcome;
    /* Every path ends in a call that never returns, which is made with a complete frame. */
    int result = leave_frame(vm, caller, frame->sp + blob->frame_size, FROM_STUB);
    return result == SIGWALK_CONTINUE && is_return_address(vm, caller->pc) ? FOUND : NOT_FOUND;
}

HOT_IN_JAVA static int step_by_running(const struct vm *vm, const struct blob *blob,
                                       struct java_frame *frame)
{
    struct java_frame caller;
    enum outcome outcome = find_caller(vm, blob, frame, &caller);
    if (outcome != FOUND_SELF) {
        /* Inlined methods run only in a complete frame. */
        bool in_body =
            outcome && blob->kind == BLOB_METHOD && caller.sp >= frame->sp + blob->frame_size;
        int result = in_body ? nmethod_emit_near(vm, blob, frame, outcome == FOUND_WHOLE)
                             : nmethod_emit_outer(vm, blob, frame);
        if (result != SIGWALK_CONTINUE)
            return result;
    }
    if (!outcome)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    *frame = caller;
    if (outcome == FOUND_WHOLE && blob->kind == BLOB_METHOD)
        frame->arrival = FROM_JAVA;
    return SIGWALK_CONTINUE;
}

static bool is_yield(const struct vm *vm, const struct blob *blob)
{
    struct method method;
    return vm->layout->klass_fields.size &&
           method_read(vm, vm_field(vm, blob->start, vm->layout->nmethod_method), &method) &&
           symbol_is(vm, method_name(vm, &method), "doYield");
}

static int step_wrapper(const struct vm *vm, const struct blob *blob, struct java_frame *frame)
{
    if (is_yield(vm, blob)) {
        vm->state->yielding = true;
        vm->state->frame_count = 0;
    }
    if (!blob->frame_size || (frame->arrival != FROM_JAVA && !anchor_adopt(vm, blob, frame)))
        return step_by_running(vm, blob, frame);
    int result = nmethod_emit_outer(vm, blob, frame);
    return result == SIGWALK_CONTINUE
               ? leave_frame(vm, frame, frame->sp + blob->frame_size, FROM_JAVA)
               : result;
}

HOT_IN_JAVA int step_compiled(const struct vm *vm, const struct blob *blob,
                              struct java_frame *frame)
{
    if (blob->kind == BLOB_NATIVE_METHOD)
        return step_wrapper(vm, blob, frame);
    if (!blob->frame_size)
        return SIGWALK_STOP_BAD_RUNTIME_CODE;
    nmethod_restore_pc(vm, blob, frame);
    if (frame->arrival == INTERRUPTED)
        return step_by_running(vm, blob, frame);
    int result = nmethod_emit_call(vm, blob, frame);
    if (result == SIGWALK_STOP_BAD_RUNTIME_FRAME && frame->arrival != FROM_JAVA)
        return step_by_running(vm, blob, frame);
    return result == SIGWALK_CONTINUE
               ? leave_frame(vm, frame, frame->sp + blob->frame_size, FROM_JAVA)
               : result;
}
