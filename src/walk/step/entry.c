/* The ways into a walk. */
#include "os/handler/kernel.h"
#include "walk/step/code.h"
#include "walk/step/runtimes.h"

#include <errno.h>

enum { DWARF_BUDGET = 1 << 20 };

/* The first released size of each struct. Fields added later are used only if `size` has them. */
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

static const struct walk_hints no_hints;

/* Sets only what is read before it is written: the struct is too large to clear for each walk. */
static inline void begin(struct sigwalk_walk *walk, const struct walk_hints *hints,
                         const struct sigwalk_reader *reader, bool on_own_thread)
{
    walk->hints = hints ? *hints : no_hints;
    walk->on_own_thread = on_own_thread;
    walk->has_decoded = walk->has_guessed = false;
    walk->budget = DWARF_BUDGET;
    walk->checked = (struct checked_modules){{0}, 0};
    walk->running = walk->probed_module = NULL;
    walk->self = 0;
    walk->scan.last_count = walk->scan.depth = 0;
    walk->scan.budget = SCAN_BUDGET;
    walk->calls = (struct runtime_calls){0};
    memory_init(&walk->memory, reader);
    walk_take_registers(walk, SIGWALK_FRAME_INTERRUPTED);
}

HOT_IN_WALK static void finish(struct sigwalk_walk *walk, struct sigwalk_stack *stack)
{
    walk->output =
        (struct walk_output){(uint8_t *)stack->frames, stack->frame_size, 0, stack->capacity};
    stack->stop = walk_run(walk);
    stack->count = walk->output.count;
    /* A caller built with a later header finds zero in the fields that this version lacks. */
    size_t extra = stack->frame_size - sizeof *stack->frames;
    for (size_t i = 1; extra && i <= stack->count; i++)
        memset(walk->output.items + i * stack->frame_size - extra, 0, extra);
}

/* Starts from registers captured in one of our own functions, and steps out of that. */
static enum sigwalk_reason begin_in_caller(struct sigwalk_walk *walk,
                                           const struct walk_hints *hints)
{
    uint64_t own_pc;
    begin(walk, hints, NULL, true);
    walk->memory.takes_faults = walk->hints.takes_faults;
    uint64_t sp = walk->cursor.sp;
    walk->self = (uint64_t)pthread_self();
    uint64_t end = own_stack_end(sp, walk->self, tid_from_libc());
    walk->trusted_start = sp;
    walk->trusted_size = end ? end - sp : 0;
    /* It has just saved them, so its pc may be looked up as a return address is. */
    walk->cursor.flags = 0;
    walk->registers_interrupted = false;
    walk->output = (struct walk_output){(uint8_t *)&own_pc, sizeof own_pc, 0, 1};
    enum sigwalk_reason stop = walk_run(walk);
    walk->output.items = NULL;
    walk->scan.last_count = 0;
    return stop;
}

static bool is_usable_stack(const struct sigwalk_stack *stack)
{
    return stack && stack->size >= SIZE_THROUGH(struct sigwalk_stack, stop) &&
           stack->frame_size >= SIZE_THROUGH(struct sigwalk_frame, reserved) &&
           stack->frame_size % _Alignof(struct sigwalk_frame) == 0 &&
           (stack->frames || !stack->capacity);
}

static bool is_usable_registers(const struct sigwalk_registers *registers)
{
    return registers && registers->size >= SIZE_THROUGH(struct sigwalk_registers, tid);
}

static bool has_thread_pointer(const struct sigwalk_registers *registers)
{
    return registers->size >= SIZE_THROUGH(struct sigwalk_registers, thread_pointer);
}

__attribute__((noinline)) int sigwalk_backtrace(void **pcs, int max)
{
    struct sigwalk_walk walk;
    if (!pcs || max <= 0)
        return 0;
    cpu_capture(&walk.registers);
    if (begin_in_caller(&walk, NULL) != SIGWALK_STOP_DEPTH_LIMIT)
        return 0;
    walk.output = (struct walk_output){(uint8_t *)pcs, sizeof *pcs, 0, (size_t)max};
    walk_run(&walk);
    return (int)walk.output.count;
}

__attribute__((noinline)) int sigwalk_walk_self(struct sigwalk_stack *stack)
{
    struct sigwalk_walk walk;
    if (!is_usable_stack(stack))
        return -EINVAL;
    cpu_capture(&walk.registers);
    stack->count = 0;
    stack->stop = begin_in_caller(&walk, NULL);
    if (stack->stop == SIGWALK_STOP_DEPTH_LIMIT)
        finish(&walk, stack);
    return 0;
}

void walk_from_caller(const struct cpu_registers *registers, const struct walk_hints *hints,
                      struct sigwalk_stack *stack)
{
    struct sigwalk_walk walk;
    walk.registers = *registers;
    stack->count = 0;
    stack->stop = begin_in_caller(&walk, hints);
    if (stack->stop == SIGWALK_STOP_DEPTH_LIMIT)
        finish(&walk, stack);
}

/* Our handlers add neither signal to the mask that they find. */
static inline bool context_takes_faults(const ucontext_t *context)
{
    return !(mask_of(&context->uc_sigmask) & (signal_bit(SIGSEGV) | signal_bit(SIGBUS)));
}

HOT_IN_WALK void walk_from_context(const void *ucontext, const struct walk_hints *hints,
                                   struct sigwalk_stack *stack)
{
    struct sigwalk_walk walk;
    struct spare_blocks spare;
    struct probed_pages probed = {{0}};
    cpu_registers_from_context(ucontext, &walk.registers);
    begin(&walk, hints, NULL, true);
    spare.filled = 0;
    walk.memory.spare = &spare;
    walk.memory.own_tid = hints->tid;
    walk.memory.probed = hints->is_alone ? &probed : NULL;
    walk.memory.takes_faults = context_takes_faults(ucontext);
    walk.running = modules_hinted(&walk.memory, &walk.checked, walk.cursor.pc);
    finish(&walk, stack);
}

/* The context may be that of a crash, or an old one, so nothing is assumed of it. */
int sigwalk_walk_context(const void *ucontext, struct sigwalk_stack *stack)
{
    struct sigwalk_walk walk;
    if (!ucontext || !is_usable_stack(stack))
        return -EINVAL;
    cpu_registers_from_context(ucontext, &walk.registers);
    begin(&walk, NULL, NULL, true);
    finish(&walk, stack);
    return 0;
}

static void walk_given(const struct sigwalk_registers *registers, const struct walk_hints *hints,
                       const struct sigwalk_reader *reader, struct walk_process *process,
                       struct sigwalk_stack *stack)
{
    struct sigwalk_walk walk;
    walk.registers.pc = registers->pc;
    walk.registers.known = registers->known & (uint32_t)((1ULL << CPU_REGISTER_COUNT) - 1);
    for (size_t number = 0; number < CPU_REGISTER_COUNT; number++)
        walk.registers.value[number] = registers->value[number];
    begin(&walk, hints, reader, false);
    walk.memory.process = process;
    walk.thread_pointer = has_thread_pointer(registers) ? registers->thread_pointer : 0;
    if (!walk.hints.tid)
        walk.hints.tid = registers->tid;
    finish(&walk, stack);
}

void walk_from_registers(const struct sigwalk_registers *registers, const struct walk_hints *hints,
                         const struct sigwalk_reader *reader, struct sigwalk_stack *stack)
{
    walk_given(registers, hints, reader, NULL, stack);
}

void walk_in_process(struct walk_process *process, const struct sigwalk_registers *registers,
                     const struct sigwalk_reader *stand_in, char *thread_name,
                     struct sigwalk_stack *stack)
{
    walk_given(registers, &(struct walk_hints){.thread_name = thread_name},
               stand_in ? stand_in : &process->memory, process, stack);
}

void walk_inspect_process(struct walk_process *process, uint64_t address,
                          bool (*is_read_only)(void *data, uint64_t address))
{
    struct sigwalk_walk walk;
    walk.registers = (struct cpu_registers){.pc = address};
    begin(&walk, NULL, &process->memory, false);
    walk.memory.process = process;
    walk.thread_pointer = 0;
    walk.output = (struct walk_output){0};
    const struct module *module = modules_find(&walk.memory, &walk.checked, address);
    uint64_t relocated;
    if (module && (!module->dynamic ||
                   (elf_find_segment(&walk.memory, &module->file, PT_GNU_RELRO, &relocated) &&
                    is_read_only(process->memory.data, module->info.bias + relocated))))
        claims_inspect(&walk, module);
}

bool walk_accepts(const struct sigwalk_registers *registers, const struct sigwalk_stack *stack)
{
    return is_usable_registers(registers) && registers->known >> CPU_SP & 1 &&
           is_usable_stack(stack);
}

int sigwalk_walk_registers(const struct sigwalk_registers *registers,
                           const struct sigwalk_reader *reader, struct sigwalk_stack *stack)
{
    if (!walk_accepts(registers, stack) ||
        (reader && (reader->size < SIZE_THROUGH(struct sigwalk_reader, data) || !reader->read)))
        return -EINVAL;
    int saved = errno; /* the reader may set it */
    walk_given(registers, NULL, reader, NULL, stack);
    errno = saved;
    return 0;
}

int sigwalk_registers_from_context(const void *ucontext, struct sigwalk_registers *registers)
{
    struct cpu_registers found;
    if (!ucontext || !is_usable_registers(registers))
        return -EINVAL;
    cpu_registers_from_context(ucontext, &found);
    registers->pc = found.pc;
    registers->known = found.known;
    registers->tid = 0;
    if (has_thread_pointer(registers))
        registers->thread_pointer = 0;
    for (size_t number = 0; number < SIGWALK_REGISTER_COUNT; number++)
        registers->value[number] = number < CPU_REGISTER_COUNT ? found.value[number] : 0;
    return 0;
}

uint64_t walk_function_start(uint64_t pc)
{
    struct sigwalk_walk walk;
    struct module_cfi cfi;
    walk.registers = (struct cpu_registers){.pc = pc};
    begin(&walk, NULL, NULL, false);
    const struct module *module = modules_find(&walk.memory, &walk.checked, pc);
    return module && code_find_entry(&cfi, &walk, module, pc) == CFI_OK ? cfi.entry.start : 0;
}
