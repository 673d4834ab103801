/* Finds the caller from the way that a run left its code. */
#include "runtimes/hotspot/handler/run.h"

#include "runtimes/hotspot/handler/call_site.h"
#include "runtimes/hotspot/handler/nmethod.h"
#include "walk_reader.h"

static bool follows_call(const struct vm *vm, uint64_t pc)
{
    uint64_t target;
    struct cpu_reader code = reader_of_walk(vm->walk);
    return cpu_follows_call(&code, pc, &target);
}

HOT_IN_JAVA bool is_return_address(const struct vm *vm, uint64_t pc)
{
    if (!in_code_cache(vm, pc))
        return false;
    struct call_site site;
    if (in_interpreter(vm, pc) || call_site_find(vm, pc, false, &site) || follows_call(vm, pc))
        return true;
    /* The VM also makes frames return to polls, deoptimisation handlers and return barriers. */
    struct blob blob;
    if (!blob_find(vm, pc, &blob))
        return false;
    return blob.kind == BLOB_CONTINUATION ||
           (blob.kind == BLOB_METHOD &&
            (nmethod_is_deopt_handler(vm, &blob, pc) || nmethod_describes(vm, &blob, pc)));
}

/* An `sp` of 0 is unknown. */
static bool accept(const struct run *run, uint64_t pc, uint64_t sp, struct java_frame *caller)
{
    if (sp < run->start->sp) {
        if (!found_by_fp(run->vm, pc))
            return false;
        sp = run->start->sp;
    }
    const struct java_conventions *cpu = &run->vm->layout->cpu;
    move_to(caller, pc, sp, register_or_zero(&run->registers, cpu->fp), FROM_STUB);
    caller->others = run->registers;
    caller->others.known &= cpu->preserved;
    return true;
}

HOT_IN_JAVA bool run_leave_frame(const struct run *run, uint64_t top, struct java_frame *caller)
{
    uint64_t pc = cpu_strip_return_address(run_word(run, top - WORD));
    if (top < run->start->sp || !is_return_address(run->vm, pc))
        return false;
    move_to(caller, pc, top, run_word(run, top - 2 * WORD), FROM_STUB);
    return true;
}

/* C calls some stubs, but no other generated code. */
static bool may_return_to(const struct run *run, uint64_t pc)
{
    if (in_code_cache(run->vm, pc))
        return true;
    return (run->blob->kind == BLOB_STUB || run->blob->kind == BLOB_UPCALL) &&
           follows_call(run->vm, pc);
}

/* A jump to a register may be a return, or go to an exception handler in the caller, with the
 * return address just popped. Gives that address, or 0. */
static uint64_t popped_return_address(const struct run *run, uint64_t sp)
{
    const struct vm *vm = run->vm;
    uint64_t target = register_or_zero(&run->registers, run->instruction.via);
    uint64_t thrower = register_or_zero(&run->registers, vm->layout->cpu.exception_pc);
    if (run->instruction.flow != FLOW_JUMP_REGISTER || run->blob->kind == BLOB_ADAPTER)
        return 0;
    if (is_return_address(vm, thrower) &&
        (thrower == run_word(run, sp - WORD) || thrower == run_word(run, sp - 2 * WORD)))
        return thrower;
    if (in_code_cache(vm, target) && target == run_word(run, sp - WORD))
        return target;
    return run->blob->kind == BLOB_INTERPRETER && is_return_address(vm, target) ? target : 0;
}

/* Any other jump passes the call on, with the return address where a call puts it. */
static bool find_caller_of_jump(const struct run *run, uint64_t sp, struct java_frame *caller)
{
    const struct java_conventions *cpu = &run->vm->layout->cpu;
    uint64_t pushed = pushed_by_call(run->vm);
    uint64_t pc = cpu_strip_return_address(pushed ? run_word(run, sp)
                                                  : register_or_zero(&run->registers, cpu->link));
    sp += pushed;
    /* An adapter's direct jumps go to the VM's stubs, and its others to the callee. */
    if (run->blob->kind == BLOB_ADAPTER && run->instruction.flow != FLOW_JUMP &&
        !found_by_fp(run->vm, pc))
        sp = register_or_zero(&run->registers, cpu->sender_sp);
    /* A stub that C calls, such as a JNI field accessor, may pass the call back to C. */
    uint64_t target = run->instruction.flow == FLOW_JUMP
                          ? run->instruction.target
                          : register_or_zero(&run->registers, run->instruction.via);
    bool is_from_c = target && !in_code_cache(run->vm, target) && !in_code_cache(run->vm, pc);
    return (is_from_c ? may_return_to(run, pc) : is_return_address(run->vm, pc)) &&
           accept(run, pc, sp, caller);
}

HOT_IN_JAVA bool run_find_caller(const struct run *run, struct java_frame *caller)
{
    uint64_t sp = register_or_zero(&run->registers, run->vm->layout->cpu.sp);
    if (run->instruction.flow == FLOW_RETURN) {
        uint64_t word = register_or_zero(&run->registers, run->instruction.via);
        uint64_t pc = cpu_strip_return_address(word);
        return pc && may_return_to(run, pc) && accept(run, pc, sp, caller);
    }
    uint64_t pc = popped_return_address(run, sp);
    return pc ? accept(run, pc, sp, caller) : sp && find_caller_of_jump(run, sp, caller);
}
