/* Steps that need more than a cached rule: all the registers, or an expression. */
#include "walk/step/code.h"

static enum cfi_status apply(struct module_cfi *cfi, const struct cpu_registers *registers,
                             struct cpu_registers *caller)
{
    struct cfi_frame frame = {registers, walk_stack_reader(cfi->walk), cfi->module->info.bias};
    enum cfi_status status =
        cfi_apply_row(&cfi->bytes.source, &cfi->entry, &cfi->row, &frame, caller);
    cfi->walk->budget = cfi->bytes.source.budget;
    return status;
}

__attribute__((noinline)) static enum cfi_status apply_registered(struct sigwalk_walk *walk,
                                                                  struct module_cfi *cfi,
                                                                  uint64_t pc,
                                                                  struct cpu_registers *caller)
{
    struct module module = registered_module(registered_find(&walk->memory, pc));
    enum cfi_status status = code_find_row(cfi, walk, &module, pc);
    if (status == CFI_OK)
        status = apply(cfi, &walk->registers, caller);
    cfi->module = NULL;
    return status;
}

/* Brings all the registers up to the cursor, through the frames that cached rules stepped over. */
static enum cfi_status catch_up(struct sigwalk_walk *walk, struct module_cfi *cfi)
{
    struct cpu_registers *registers = &walk->registers, caller;
    for (; walk->lag; walk->lag--) {
        uint64_t pc = registers->pc - !walk->registers_interrupted;
        const struct module *module = modules_find(&walk->memory, &walk->checked, pc);
        enum cfi_status status = module ? code_find_row(cfi, walk, module, pc) : CFI_MISSING;
        if (status == CFI_OK)
            status = apply(cfi, registers, &caller);
        else if (status == CFI_MISSING)
            status = apply_registered(walk, cfi, pc, &caller);
        if (status != CFI_OK)
            return status;
        *registers = caller;
        walk->registers_interrupted = false;
    }
    /* They differ if the stack has changed meanwhile. */
    bool agrees = registers->pc == walk->cursor.pc && registers->value[CPU_SP] == walk->cursor.sp;
    return agrees ? CFI_OK : CFI_UNKNOWN_REGISTER;
}

bool walk_catch_up(struct sigwalk_walk *walk)
{
    struct module_cfi cfi;
    return catch_up(walk, &cfi) == CFI_OK;
}

static __attribute__((noinline)) enum cfi_status apply_to_cursor(struct module_cfi *cfi,
                                                                 struct cpu_registers *caller)
{
    const struct sigwalk_cursor *cursor = &cfi->walk->cursor;
    struct cpu_registers few;
    few.pc = cursor->pc;
    few.known = 1U << CPU_SP | (cursor->fp ? 1U << CPU_FP : 0);
    few.value[CPU_SP] = cursor->sp;
    few.value[CPU_FP] = cursor->fp;
    enum cfi_status status = apply(cfi, &few, caller);
    bool lost_fp = status == CFI_OK && cfi->row.kind[CPU_FP] == CFI_IN_REGISTER &&
                   !(caller->known >> CPU_FP & 1);
    return lost_fp ? CFI_UNKNOWN_REGISTER : status;
}

/* The stack pointer may fall only on the way back to the thread's own stack, or through a signal
 * frame. */
static bool is_progress(struct sigwalk_walk *walk, const struct cpu_registers *caller)
{
    const struct sigwalk_cursor *cursor = &walk->cursor;
    uint64_t sp = caller->value[CPU_SP];
    if (sp >= cursor->sp)
        return sp > cursor->sp || caller->pc != cursor->pc;
    uint64_t end = walk_stack_end(walk, sp);
    return end && cursor->sp >= end;
}

static int arrive(struct sigwalk_walk *walk, const struct cpu_registers *caller, bool by_signal)
{
    if (!by_signal && !is_progress(walk, caller))
        return SIGWALK_STOP_NO_PROGRESS;
    if (walk->lag && !by_signal) {
        walk->cursor.pc = caller->pc;
        walk->cursor.sp = caller->value[CPU_SP];
        walk->cursor.fp = caller->known >> CPU_FP & 1 ? caller->value[CPU_FP] : 0;
        walk->cursor.link = walk->cursor.flags = 0;
        walk->lag++;
    } else {
        walk->registers = *caller;
        walk_take_registers(walk, by_signal ? SIGWALK_FRAME_INTERRUPTED : 0);
    }
    walk->trusted_size = 0;
    return SIGWALK_CONTINUE;
}

/* libgcc keeps a record of its own frame, with the CFA and then the return address. This is that
 * address, or 0 if no record is found or two disagree. */
static uint64_t find_thrower(struct sigwalk_walk *walk, uint64_t cfa)
{
    enum { LARGEST_FRAME = 16 << 10 };
    uint64_t found = 0, pair[2];
    if (cfa - walk->cursor.sp > LARGEST_FRAME)
        return 0;
    for (uint64_t at = walk->cursor.sp; at + sizeof pair <= cfa; at += sizeof pair[0]) {
        if (!memory_read(&walk->memory, at, pair, sizeof pair))
            return 0;
        uint64_t pc = cpu_strip_return_address(pair[1]);
        if (pair[0] != cfa || pc == found || !code_is_return_address(walk, pc))
            continue;
        if (found)
            return 0;
        found = pc;
    }
    return found;
}

/* The saved registers are being replaced by the catcher's. In its own last instructions the
 * unwinder changes the catcher's return address too, so the old stack is gone. */
static int leave_unwinder(struct sigwalk_walk *walk, struct module_cfi *cfi)
{
    struct cpu_registers caller;
    walk->scan.budget = 0; /* the stack is not what it seems */
    if (walk_is_interrupted(walk) || apply_to_cursor(cfi, &caller) != CFI_OK)
        return SIGWALK_STOP_UNKNOWN_REGISTER;
    uint64_t cfa = caller.value[CPU_SP], pc = find_thrower(walk, cfa);
    if (!pc)
        return SIGWALK_STOP_UNKNOWN_REGISTER;
    walk->cursor = (struct sigwalk_cursor){sizeof walk->cursor, pc, cfa, 0, 0, 0};
    walk_forget_registers(walk);
    return SIGWALK_CONTINUE;
}

int row_step(struct sigwalk_walk *walk, const struct module *module)
{
    struct module_cfi cfi;
    struct cpu_registers caller;
    enum cfi_status status = code_find_row(&cfi, walk, module, walk_lookup_pc(walk));
    if (status != CFI_OK)
        return (int)status;
    walk_admit(walk, walk->cursor.sp);
    if (code_is_resuming(&cfi))
        return leave_unwinder(walk, &cfi);
    status = walk->lag ? apply_to_cursor(&cfi, &caller) : apply(&cfi, &walk->registers, &caller);
    if (status == CFI_UNKNOWN_REGISTER && walk->lag) {
        status = catch_up(walk, &cfi);
        if (status == CFI_OK)
            status = code_find_row(&cfi, walk, module, walk_lookup_pc(walk));
        if (status == CFI_OK)
            status = apply(&cfi, &walk->registers, &caller);
    }
    return status == CFI_OK ? arrive(walk, &caller, cfi.entry.signal_frame) : (int)status;
}
