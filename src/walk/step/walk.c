/* The walk loop, and the cursor's bookkeeping. */
#include "walk/step/walk.h"

#include "walk/step/runtimes.h"

/* Steps that emit no frame, as a runtime's may. */
enum { MAX_IDLE_STEPS = 64 };

static uint64_t register_or_zero(const struct cpu_registers *registers, unsigned number)
{
    return registers->known >> number & 1 ? registers->value[number] : 0;
}

HOT_IN_WALK void walk_take_registers(struct sigwalk_walk *walk, uint32_t flags)
{
    const struct cpu_registers *registers = &walk->registers;
    bool interrupted = flags & SIGWALK_FRAME_INTERRUPTED;
    walk->cursor = (struct sigwalk_cursor){
        sizeof walk->cursor,
        registers->pc,
        registers->value[CPU_SP],
        register_or_zero(registers, CPU_FP),
        CPU_HAS_LINK && interrupted ? register_or_zero(registers, CPU_LINK) : 0,
        flags};
    walk->registers_interrupted = interrupted;
    walk->lag = walk->trusted_size = 0;
}

HOT_IN_WALK void walk_forget_registers(struct sigwalk_walk *walk)
{
    const struct sigwalk_cursor *cursor = &walk->cursor;
    struct cpu_registers *registers = &walk->registers;
    registers->pc = cursor->pc;
    registers->known = 1U << CPU_SP | (cursor->fp ? 1U << CPU_FP : 0) |
                       (CPU_HAS_LINK && cursor->link ? 1U << CPU_LINK : 0);
    registers->value[CPU_LINK] = cursor->link;
    registers->value[CPU_SP] = cursor->sp;
    registers->value[CPU_FP] = cursor->fp;
    walk->registers_interrupted = walk_is_interrupted(walk);
    walk->lag = walk->trusted_size = 0;
}

HOT_IN_WALK uint64_t walk_stack_end(struct sigwalk_walk *walk, uint64_t sp)
{
    if (walk->hints.stack_high)
        return sp >= walk->hints.stack_low && sp < walk->hints.stack_high ? walk->hints.stack_high
                                                                          : 0;
    if (!walk->on_own_thread)
        return 0;
    if (!walk->self)
        walk->self = walk_own_pthread();
    return own_stack_end(sp, walk->self, sigwalk_walk_thread(walk));
}

HOT_IN_WALK void walk_admit(struct sigwalk_walk *walk, uint64_t address)
{
    struct memory *memory = &walk->memory;
    if (address - memory->live_start >= memory->live_size && !walk->has_guessed &&
        walk_stack_end(walk, address))
        memory_admit_page(memory, address);
}

static bool read_stack(void *memory, uint64_t address, void *buffer, size_t size)
{
    return memory_read(memory, address, buffer, size);
}

struct cpu_reader walk_stack_reader(struct sigwalk_walk *walk)
{
    return (struct cpu_reader){read_stack, &walk->memory};
}

static int step(struct sigwalk_walk *walk)
{
    uint64_t pc = walk_lookup_pc(walk);
    const struct module *module = modules_hinted(&walk->memory, &walk->checked, pc);
    if (!module) {
        int result;
        if (runtime_step(walk, &result))
            return result;
        if (!(module = modules_search(&walk->memory, &walk->checked, pc)))
            return recover_if_failed(walk, unknown_step(walk));
    }
    if (may_have_claims(module))
        return claims_step(walk, module);
    if (may_take_plain_steps(walk)) {
        plain_steps(walk, module, module->info.start, module->info.end);
        pc = walk->cursor.pc - 1;
        if (walk->output.count == walk->output.capacity || pc < module->info.start ||
            pc >= module->info.end)
            return SIGWALK_CONTINUE;
    }
    return recover_if_failed(walk, module_step(walk, module));
}

HOT_IN_WALK enum sigwalk_reason walk_run(struct sigwalk_walk *walk)
{
    for (unsigned idle = 0; idle < MAX_IDLE_STEPS;) {
        size_t count = walk->output.count;
        if (count == walk->output.capacity)
            return SIGWALK_STOP_DEPTH_LIMIT;
        int result = step(walk);
        if (result != SIGWALK_CONTINUE)
            return (enum sigwalk_reason)result;
        idle = walk->output.count == count ? idle + 1 : 0;
    }
    return SIGWALK_STOP_WORK_LIMIT;
}
