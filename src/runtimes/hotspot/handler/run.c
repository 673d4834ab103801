#include "runtimes/hotspot/handler/run.h"

/* Memory is followed only near sp and in the thread: other addresses may be nonsense, and reading
 * them would only cost faults. */
enum { MAX_PATHS = 24, STACK_REACH = 1 << 19, STEP_COST = 4 };

static void set_register(struct registers *registers, unsigned number, bool known, uint64_t value)
{
    if (number == REGISTER_ZERO || number == REGISTER_UNKNOWN)
        return;
    uint64_t bit = 1ULL << number;
    registers->known = known ? registers->known | bit : registers->known & ~bit;
    registers->value[number] = value;
}

HOT_IN_JAVA static void start_path(struct run *run)
{
    const struct java_conventions *cpu = &run->vm->layout->cpu;
    run->pc = run->start->pc;
    run->registers = run->start->others;
    run->registers.known |= 1ULL << REGISTER_ZERO;
    run->registers.value[REGISTER_ZERO] = 0;
    set_register(&run->registers, cpu->sp, true, run->start->sp);
    set_register(&run->registers, cpu->fp, true, run->start->fp);
    run->anchor_sp = run->first_anchor_sp;
    run->store_count = 0;
    run->paused = run->sp_was_replaced = false;
    run->instruction.flow = FLOW_NEXT;
}

static uint64_t anchor_offset(const struct vm_layout *layout)
{
    return (uint64_t)layout->thread_anchor.offset + layout->anchor_sp.offset;
}

HOT_IN_JAVA void run_start(struct run *run, const struct vm *vm, const struct blob *blob,
                           const struct java_frame *frame, unsigned max_steps)
{
    run->vm = vm;
    run->blob = blob;
    run->start = frame;
    run->steps_left = max_steps;
    run->paths_left = MAX_PATHS;
    run->stores_known = 0;
    for (size_t i = 0; i < sizeof run->turns / WORD; i++)
        run->turns[i] = 0;
    /* Only stubs with frames of a fixed size are left by their anchors. */
    uint64_t thread = register_or_zero(&frame->others, vm->layout->cpu.thread);
    bool wanted = thread && blob->frame_size && blob->kind != BLOB_METHOD;
    run->first_anchor_sp = wanted ? vm_word(vm, thread + anchor_offset(vm->layout)) : 0;
    start_path(run);
}

static unsigned find_store(const struct run *run, uint64_t address)
{
    unsigned index = 0;
    while (index < run->store_count && run->stores[index].address != address)
        index++;
    return index;
}

HOT_IN_JAVA bool run_has_stored(const struct run *run, uint64_t address)
{
    return find_store(run, address) < run->store_count;
}

static bool load(const struct run *run, uint64_t address, uint64_t *value)
{
    unsigned index = find_store(run, address);
    if (index == run->store_count)
        return sigwalk_read_word(run->vm->walk, address, value);
    *value = run->stores[index].value;
    return run->stores_known >> index & 1;
}

HOT_IN_JAVA uint64_t run_word(const struct run *run, uint64_t address)
{
    uint64_t value;
    return load(run, address, &value) ? value : 0;
}

/* One that was popped, and not just now. */
static unsigned find_dead_store(const struct run *run)
{
    uint64_t sp = register_or_zero(&run->registers, run->vm->layout->cpu.sp);
    unsigned index = 0;
    while (index < MAX_STORES && sp - run->stores[index].address - 3 * WORD > STACK_REACH)
        index++;
    return index;
}

static bool store(struct run *run, uint64_t address, unsigned source)
{
    unsigned index = find_store(run, address);
    if (index == MAX_STORES)
        index = find_dead_store(run);
    if (index == MAX_STORES)
        return false;
    run->store_count += index == run->store_count;
    run->stores[index].address = address;
    run->stores[index].value = register_or_zero(&run->registers, source);
    run->stores_known &= ~(1ULL << index);
    if (register_known(&run->registers, source))
        run->stores_known |= 1ULL << index;
    return true;
}

static bool is_followed(const struct run *run, unsigned base, uint64_t address)
{
    const struct java_conventions *cpu = &run->vm->layout->cpu;
    bool near_sp = address - run->start->sp + STACK_REACH < 2 * STACK_REACH;
    return register_known(&run->registers, base) && (near_sp || base == cpu->thread);
}

static bool apply(struct run *run, const struct effect *effect)
{
    const struct vm_layout *layout = run->vm->layout;
    struct registers *registers = &run->registers;
    bool known = register_known(registers, effect->base);
    uint64_t base = register_or_zero(registers, effect->base);
    uint64_t result = base + (uint64_t)effect->value;
    if (effect->kind == EFFECT_STORE) {
        if (effect->base == layout->cpu.thread && (uint64_t)effect->value == anchor_offset(layout))
            run->anchor_sp = register_or_zero(registers, effect->reg);
        return !is_followed(run, effect->base, result) || store(run, result, effect->reg);
    }
    if (effect->reg == layout->cpu.sp)
        run->sp_was_replaced |= effect->kind != EFFECT_ADD || effect->base != effect->reg;
    if (effect->kind == EFFECT_AND)
        result = base & (uint64_t)effect->value;
    if (effect->kind == EFFECT_LOAD)
        known = is_followed(run, effect->base, result) && load(run, result, &result);
    set_register(registers, effect->reg, known, result);
    return true;
}

/* The first time, forward branches are taken and backward ones are not: the quick way out. */
static bool takes_branch(struct run *run)
{
    unsigned bit = hash_step(0, run->pc - run->blob->start) % (8 * sizeof run->turns);
    bool first = (run->turns[bit / 64] ^= 1ULL << bit % 64) >> bit % 64 & 1;
    return first == (run->instruction.target >= run->pc);
}

/* Afterwards the instruction's flow is FLOW_NEXT unless it called, stopped or left the blob. */
static void execute(struct run *run)
{
    struct instruction *instruction = &run->instruction;
    for (unsigned i = 0; i < instruction->effect_count; i++) {
        if (!apply(run, &instruction->effects[i]))
            instruction->flow = FLOW_STOP;
    }
    run->pc += instruction->size;
    if (instruction->flow == FLOW_BRANCH)
        instruction->flow = takes_branch(run) ? FLOW_JUMP : FLOW_NEXT;
    if (instruction->flow == FLOW_JUMP && blob_holds(run->blob, instruction->target)) {
        run->pc = instruction->target;
        instruction->flow = FLOW_NEXT;
    }
    if (instruction->flow == FLOW_CALL)
        run->registers.known &= run->vm->layout->cpu.preserved | 1ULL << REGISTER_ZERO;
}

static void fetch(struct run *run)
{
    uint8_t code[MAX_INSTRUCTION_SIZE];
    if (blob_holds(run->blob, run->pc) && sigwalk_read(run->vm->walk, run->pc, code, sizeof code))
        cpu_decode_instruction(code, run->pc, &run->instruction);
    else
        run->instruction = (struct instruction){.flow = FLOW_STOP};
}

HOT_IN_JAVA enum run_event run_next(struct run *run)
{
    for (;;) {
        if (!run->paused) {
            if (run->instruction.flow != FLOW_NEXT && run->instruction.flow != FLOW_CALL) {
                if (--run->paths_left == 0)
                    return RUN_STUCK;
                start_path(run);
            }
            if (run->steps_left == 0 || !vm_spend(run->vm, STEP_COST))
                return RUN_TOO_LONG;
            run->steps_left--;
            fetch(run);
            run->paused = run->instruction.needs_frame && run->blob->kind == BLOB_INTERPRETER;
            if (run->paused)
                return RUN_NEEDS_FRAME;
        }
        run->paused = false;
        execute(run);
        if (run->instruction.flow == FLOW_CALL)
            return RUN_CALLED;
        if (run->instruction.flow != FLOW_NEXT && run->instruction.flow != FLOW_STOP)
            return RUN_LEFT;
    }
}
