/* What a plug-in's callbacks may call. */
#include "walk/step/code.h"
#include "walk/step/word_cache.h"

static inline bool read_for_runtime(struct memory *memory, uint64_t address, void *buffer,
                                    size_t size)
{
    if (memory->method == MEMORY_GUARDED && !memory->reader && address >= MEMORY_PAGE)
        return cpu_guarded_copy(buffer, address, size);
    return memory_read(memory, address, buffer, size);
}

HOT_IN_WALK bool sigwalk_read(struct sigwalk_walk *walk, uint64_t address, void *buffer,
                              size_t size)
{
    return read_for_runtime(&walk->memory, address, buffer, size);
}

HOT_IN_WALK bool sigwalk_read_word(struct sigwalk_walk *walk, uint64_t address, uint64_t *word)
{
    return read_for_runtime(&walk->memory, address, word, sizeof *word);
}

size_t sigwalk_read_ranges(struct sigwalk_walk *walk, const struct sigwalk_range *ranges,
                           size_t count, void *buffer)
{
    return memory_read_ranges(&walk->memory, ranges,
                              count < SIGWALK_MAX_RANGES ? count : SIGWALK_MAX_RANGES, buffer);
}

HOT_IN_WALK bool sigwalk_read_register(struct sigwalk_walk *walk, unsigned number, uint64_t *value)
{
    if (number == CPU_SP || (number == CPU_FP && walk->cursor.fp)) {
        *value = number == CPU_SP ? walk->cursor.sp : walk->cursor.fp;
        return true;
    }
    if (walk->lag || number >= CPU_REGISTER_COUNT || !(walk->registers.known >> number & 1))
        return false;
    *value = walk->registers.value[number];
    return true;
}

int32_t sigwalk_walk_thread(struct sigwalk_walk *walk)
{
    return walk->hints.tid ? walk->hints.tid : memory_own_tid(&walk->memory);
}

char *sigwalk_walk_thread_name(struct sigwalk_walk *walk)
{
    return walk->hints.thread_name;
}

uint64_t sigwalk_walk_thread_pointer(struct sigwalk_walk *walk)
{
    bool is_own = walk->on_own_thread || (!walk->hints.tid && !walk->thread_pointer);
    return is_own ? cpu_thread_pointer() : walk->thread_pointer;
}

HOT_IN_WALK bool sigwalk_walk_is_live(const struct sigwalk_walk *walk)
{
    const struct walk_process *process = walk->memory.process;
    return !walk->memory.reader ||
           (process && process->is_sole && walk->memory.reader == &process->memory);
}

bool sigwalk_walk_is_own(const struct sigwalk_walk *walk)
{
    return !walk->memory.process;
}

/* A free state, or else that of a runtime which has not stepped. */
HOT_IN_WALK static unsigned state_to_take(struct runtime_calls *calls)
{
    for (unsigned i = 0; i < RUNTIME_STATES; i++)
        if (!calls->state_owners[i])
            return i;
    for (unsigned i = 0; i < RUNTIME_STATES; i++)
        if (!(calls->stepped >> calls->state_owners[i] & 1))
            return i;
    calls->forced_stop = SIGWALK_STOP_WORK_LIMIT;
    return 0;
}

HOT_IN_WALK void *sigwalk_walk_state(struct sigwalk_walk *walk)
{
    struct runtime_calls *calls = &walk->calls;
    for (unsigned i = 0; i < RUNTIME_STATES; i++)
        if (calls->state_owners[i] == calls->current)
            return walk->states[i];
    unsigned taken = state_to_take(calls);
    calls->state_owners[taken] = calls->current;
    return memset(walk->states[taken], 0, SIGWALK_RUNTIME_STATE_SIZE);
}

static struct word_cache cache;

bool sigwalk_cache_load(struct sigwalk_walk *walk, uint64_t key, void *value)
{
    return sigwalk_walk_is_live(walk) && word_cache_load(&cache, walk->calls.current, key, value);
}

void sigwalk_cache_store(struct sigwalk_walk *walk, uint64_t key, const void *value)
{
    if (sigwalk_walk_is_live(walk))
        word_cache_store(&cache, walk->calls.current, key, value);
}

uint32_t sigwalk_find_module(struct sigwalk_walk *walk, uint64_t address)
{
    const struct module *module = modules_find(&walk->memory, &walk->checked, address);
    return module ? module->id : 0;
}

static bool find_in_module(struct sigwalk_walk *walk, uint32_t id, const char *name,
                           struct sigwalk_range *range, __typeof__(elf_find_symbol) *find)
{
    const struct module *module = module_by_id(id);
    uint64_t address, size;
    if (!module || !name || !range || !module_is_present(&walk->memory, module) ||
        !find(&walk->memory, module, name, &address, &size))
        return false;
    *range = (struct sigwalk_range){address, address + size};
    return true;
}

bool sigwalk_find_symbol(struct sigwalk_walk *walk, uint32_t module, const char *name,
                         struct sigwalk_range *range)
{
    return find_in_module(walk, module, name, range, elf_find_symbol);
}

bool sigwalk_find_section(struct sigwalk_walk *walk, uint32_t module, const char *name,
                          struct sigwalk_range *range)
{
    return find_in_module(walk, module, name, range, elf_find_section);
}

bool sigwalk_find_code(struct sigwalk_walk *walk, uint64_t pc, struct sigwalk_range *range)
{
    struct module_cfi cfi;
    const struct module *module = modules_find(&walk->memory, &walk->checked, pc);
    if (!module || code_find_entry(&cfi, walk, module, pc) != CFI_OK)
        return false;
    *range = (struct sigwalk_range){cfi.entry.start, cfi.entry.end};
    return true;
}

enum sigwalk_reason sigwalk_look_ahead(struct sigwalk_walk *walk, void *state, size_t state_size)
{
    enum { BATCH = 64 };
    if (walk->calls.is_ahead || state_size > SIGWALK_RUNTIME_STATE_SIZE)
        return SIGWALK_STOP_WORK_LIMIT;
    uint64_t pcs[BATCH];
    struct sigwalk_walk ahead = *walk;
    ahead.calls.is_ahead = true;
    enum sigwalk_reason stop = SIGWALK_STOP_DEPTH_LIMIT;
    for (size_t count = walk->output.count;
         stop == SIGWALK_STOP_DEPTH_LIMIT && count < walk->output.capacity; count += BATCH) {
        ahead.output = (struct walk_output){(uint8_t *)pcs, sizeof *pcs, 0, BATCH};
        ahead.scan.last_count = 0;
        stop = walk_run(&ahead);
    }
    ahead.calls.current = walk->calls.current;
    memcpy(state, sigwalk_walk_state(&ahead), state_size);
    return stop;
}

/* A return address may be just past the end of its module. */
static bool has_valid_module(const struct sigwalk_frame *frame)
{
    const struct sigwalk_module *module = sigwalk_module_get(frame->module);
    return !frame->module || (module && frame->pc >= module->start && frame->pc <= module->end);
}

/* The frame is left just past the last good one, where the fuzzer looks for what was wrong. */
__attribute__((cold, noinline)) static bool refuse(struct sigwalk_walk *walk,
                                                   const struct sigwalk_frame *frame)
{
    struct walk_output *output = &walk->output;
    if (frame && output->item_size >= sizeof *frame)
        memcpy(output->items + output->count * output->item_size, frame, sizeof *frame);
    walk->calls.forced_stop = SIGWALK_STOP_BAD_PLUGIN;
    output->capacity = output->count; /* so that no later frame is taken */
    return false;
}

static inline bool append(struct walk_output *output, const struct sigwalk_frame *frame,
                          uint16_t runtime)
{
    uint8_t *item = output->items + output->count * output->item_size;
    if (output->item_size != sizeof frame->pc) {
        memcpy(item, frame, sizeof *frame);
        ((struct sigwalk_frame *)item)->runtime = runtime;
    } else if (frame->kind != SIGWALK_FRAME_INLINED) { /* which has no return address of its own */
        memcpy(item, &frame->pc, sizeof frame->pc);
    } else {
        return true;
    }
    output->count++;
    return true;
}

/* Not inlined, so that the usual case makes no call and saves no register. */
__attribute__((noinline)) static bool emit_native(struct sigwalk_walk *walk,
                                                  const struct sigwalk_frame *frame)
{
    return has_valid_module(frame) ? append(&walk->output, frame, 0) : refuse(walk, frame);
}

HOT_IN_WALK bool sigwalk_emit(struct sigwalk_walk *walk, const struct sigwalk_frame *frame,
                              size_t frame_size)
{
    if (walk->output.count == walk->output.capacity)
        return false;
    if (frame_size < sizeof *frame)
        return refuse(walk, NULL);
    if (frame->kind > SIGWALK_FRAME_INLINED ||
        frame->flags > (SIGWALK_FRAME_INTERRUPTED | SIGWALK_FRAME_GUESSED))
        return refuse(walk, frame);
    if (frame->kind == SIGWALK_FRAME_NATIVE)
        return emit_native(walk, frame);
    if (frame->name > atomic_load_explicit(&names_newest_id, memory_order_relaxed))
        return refuse(walk, frame);
    return append(&walk->output, frame, walk->calls.current);
}
