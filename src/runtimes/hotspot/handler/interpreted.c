/* Frames of the interpreter. */
#include "runtimes/hotspot/handler/anchor.h"
#include "runtimes/hotspot/handler/method.h"
#include "runtimes/hotspot/handler/run.h"

enum { MAX_STEPS = 1024 };

/* An interpreted frame's words, from its bytecode pointer on any CPU up to its return address. */
enum { LOWEST_SLOT = -9, SLOT_COUNT = FRAME_TOP_SLOT - LOWEST_SLOT };
struct slots {
    uint64_t word[SLOT_COUNT];
};

static uint64_t slot(const struct slots *slots, int index)
{
    return slots->word[index - LOWEST_SLOT];
}

HOT_IN_JAVA static bool describe(const struct vm *vm, const struct java_frame *frame,
                                 const struct slots *slots, struct sigwalk_frame *found)
{
    const struct java_conventions *cpu = &vm->layout->cpu;
    struct method method;
    if (!method_read(vm, slot(slots, METHOD_SLOT), &method))
        return false;
    /* The slot is written only before calls. */
    int32_t position = method_position(&method, register_or_zero(&frame->others, cpu->bcp));
    if (position < 0 || frame->arrival != INTERRUPTED)
        position = method_position(&method, slot(slots, cpu->bcp_slot));
    *found = unnamed(frame, SIGWALK_FRAME_INTERPRETED);
    return method_describe(vm, &method, position, found);
}

/* A compiled caller's frame was extended by an adapter, so its sp is in a slot. */
HOT_IN_JAVA static int leave(const struct vm *vm, struct java_frame *frame, uint64_t fp,
                             const struct slots *slots)
{
    uint64_t pc = cpu_strip_return_address(slot(slots, 1)), top = slot_of(fp, FRAME_TOP_SLOT);
    uint64_t sp = found_by_fp(vm, pc) ? top : slot(slots, SENDER_SP_SLOT);
    if (sp < top)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    return move_to(frame, pc, sp > frame->sp ? sp : frame->sp, slot(slots, 0), FROM_JAVA);
}

HOT_IN_JAVA static int emit_whole(const struct vm *vm, const struct java_frame *frame,
                                  struct slots *slots)
{
    struct sigwalk_frame found;
    if (frame->fp < frame->sp || frame->fp % WORD)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    if (!sigwalk_read(vm->walk, slot_of(frame->fp, LOWEST_SLOT), slots, sizeof *slots))
        return SIGWALK_STOP_UNREADABLE;
    return describe(vm, frame, slots, &found) ? emit(vm, &found) : SIGWALK_STOP_BAD_METHOD;
}

int emit_interpreted(const struct vm *vm, const struct java_frame *frame)
{
    struct slots slots;
    return emit_whole(vm, frame, &slots);
}

static int step_whole(const struct vm *vm, struct java_frame *frame)
{
    struct slots slots;
    int result = emit_whole(vm, frame, &slots);
    return result == SIGWALK_CONTINUE ? leave(vm, frame, frame->fp, &slots) : result;
}

/* A method's entry builds the frame in the run's copy of the stack. Barriers point fp at frames of
 * their own for a while, which fail these checks. */
static bool read_from_run(const struct run *run, uint64_t fp, struct slots *slots)
{
    if (!fp || fp % WORD)
        return false;
    for (int i = 0; i < SLOT_COUNT; i++)
        slots->word[i] = run_word(run, slot_of(fp, LOWEST_SLOT + i));
    return in_code_cache(run->vm, cpu_strip_return_address(slot(slots, 1)));
}

/* Not inlined, so that a run is on the stack only while it is needed. */
__attribute__((noinline)) static int step_by_running(const struct vm *vm, const struct blob *blob,
                                                     struct java_frame *frame)
{
    struct run run;
    struct java_frame caller;
    run_start(&run, vm, blob, frame, MAX_STEPS);
    for (enum run_event event; (event = run_next(&run)) != RUN_STUCK && event != RUN_TOO_LONG;) {
        uint64_t fp = register_or_zero(&run.registers, vm->layout->cpu.fp);
        struct slots slots;
        struct sigwalk_frame found;
        if (event == RUN_NEEDS_FRAME && read_from_run(&run, fp, &slots) &&
            describe(vm, frame, &slots, &found)) {
            int result = emit(vm, &found);
            return result == SIGWALK_CONTINUE ? leave(vm, frame, fp, &slots) : result;
        }
        if (event == RUN_LEFT && run_find_caller(&run, &caller)) {
            int result = emit_stub(vm, blob, frame);
            *frame = caller;
            return result;
        }
    }
    /* Entries and exits have a way out, so this is a jump to a handler in the same frame. */
    return step_whole(vm, frame);
}

HOT_IN_JAVA int step_interpreted(const struct vm *vm, const struct blob *blob,
                                 struct java_frame *frame)
{
    bool whole = frame->arrival == FROM_JAVA || anchor_adopt(vm, blob, frame);
    return whole ? step_whole(vm, frame) : step_by_running(vm, blob, frame);
}
