/* Parts of ELF modules that runtimes have claimed or watch.
 *
 * The rule cache knows nothing of them. The hot path is instead given only the gap between claims
 * that it starts in, so a claim holds at once, even for a pc whose rule is already cached. */
#include "walk/step/runtimes.h"

enum { MAX_CLAIMS = 4096 };

/* Each module has a list, which grows at its head with no lock. Index 0 ends it. */
static struct claim {
    struct sigwalk_range range;
    uint32_t next;
    uint8_t runtime;
    bool is_watch;
} claims[MAX_CLAIMS];
static _Atomic uint32_t last_claim;

static bool is_listed(uint32_t index, const struct claim *claim)
{
    for (; index; index = claims[index].next) {
        const struct claim *old = &claims[index];
        if (old->range.start == claim->range.start && old->range.end == claim->range.end &&
            old->runtime == claim->runtime && old->is_watch == claim->is_watch)
            return true;
    }
    return false;
}

static bool add_claim(struct sigwalk_walk *walk, struct sigwalk_range range, bool is_watch)
{
    struct module *module = (struct module *)module_by_id(walk->calls.inspected_module);
    const struct sigwalk_runtime *runtime = runtime_select(walk, walk->calls.current);
    if (!module || (is_watch ? !runtime->after_native : !runtime->step) ||
        range.start >= range.end || range.start < module->info.start ||
        range.end > module->info.end)
        return false;
    struct claim claim = {range, module->latest_claim, walk->calls.current, is_watch};
    if (is_listed(claim.next, &claim))
        return true;
    uint32_t index = last_claim < MAX_CLAIMS ? ++last_claim : MAX_CLAIMS;
    if (index >= MAX_CLAIMS)
        return false;
    do
        claims[index] = claim;
    while (!atomic_compare_exchange_weak(&module->latest_claim, &claim.next, index));
    return true;
}

bool sigwalk_claim_code(struct sigwalk_walk *walk, struct sigwalk_range range)
{
    return add_claim(walk, range, false);
}

bool sigwalk_watch_code(struct sigwalk_walk *walk, struct sigwalk_range range)
{
    return add_claim(walk, range, true);
}

static bool has_claim_by(const struct module *module, unsigned id)
{
    uint32_t index = module->latest_claim;
    while (index && claims[index].runtime != id)
        index = claims[index].next;
    return index;
}

/* Claims outlast the walk, so they must not come from a reader that stands in for the process. */
static void inspect(struct sigwalk_walk *walk, struct module *module, uint32_t set)
{
    struct memory *memory = &walk->memory;
    const struct sigwalk_reader *reader = memory->reader;
    size_t capacity = walk->output.capacity;
    memory->reader = memory->process ? &memory->process->memory : NULL;
    walk->output.capacity = walk->output.count; /* it may emit nothing */
    walk->calls.inspected_module = module->id;
    for (; set; set &= set - 1) {
        unsigned id = (unsigned)__builtin_ctz(set);
        const struct sigwalk_runtime *runtime = runtime_select(walk, id);
        if (!runtime->inspect(runtime->data, walk, module->id))
            continue;
        module->inspected_by |= 1U << id;
        if (!has_claim_by(module, id))
            module->ignored_by |= 1U << id;
    }
    walk->calls.inspected_module = 0;
    walk->output.capacity = capacity;
    memory->reader = reader;
}

/* The claim that holds `pc`, or else NULL with `gap` narrowed to the unclaimed code around it. */
static const struct claim *find_claim(const struct module *module, uint64_t pc,
                                      struct sigwalk_range *gap)
{
    for (uint32_t index = module->latest_claim; index; index = claims[index].next) {
        const struct sigwalk_range *range = &claims[index].range;
        if (pc < range->start)
            gap->end = range->start < gap->end ? range->start : gap->end;
        else if (pc >= range->end)
            gap->start = range->end > gap->start ? range->end : gap->start;
        else
            return &claims[index];
    }
    return NULL;
}

/* Takes back the last frame, and lets the runtime emit others in its place. */
static int call_after_native(struct sigwalk_walk *walk, unsigned id,
                             const struct sigwalk_native_frame *native)
{
    const struct sigwalk_runtime *runtime = runtime_select(walk, id);
    size_t count = --walk->output.count;
    walk->calls.stepped |= 1U << id;
    int result = runtime->after_native(runtime->data, walk, native);
    if (result == SIGWALK_OMIT_FRAME)
        return runtime_check_result(walk, SIGWALK_CONTINUE);
    result = runtime_check_result(walk, result);
    if (walk->output.count == count && result != SIGWALK_STOP_BAD_PLUGIN)
        walk->output.count++;
    return result;
}

static int watched_step(struct sigwalk_walk *walk, const struct module *module, unsigned id)
{
    const struct sigwalk_frame frame = {.pc = walk->cursor.pc,
                                        .module = module->id,
                                        .position = -1,
                                        .flags = (uint8_t)walk->cursor.flags};
    struct sigwalk_native_frame native = {sizeof native, &frame, walk->cursor.sp, 0};
    size_t count = walk->output.count;
    int result = module_step(walk, module);
    if (result == SIGWALK_CONTINUE && !walk_is_interrupted(walk) &&
        walk->cursor.sp >= native.stack_low)
        native.stack_high = walk->cursor.sp;
    int by_runtime =
        walk->output.count == count ? SIGWALK_CONTINUE : call_after_native(walk, id, &native);
    return by_runtime == SIGWALK_CONTINUE ? recover_if_failed(walk, result) : by_runtime;
}

void claims_inspect(struct sigwalk_walk *walk, const struct module *module)
{
    uint32_t pending = inspecting_runtimes & ~module->inspected_by;
    if (pending)
        inspect(walk, (struct module *)module, pending);
}

int claims_step(struct sigwalk_walk *walk, const struct module *module)
{
    claims_inspect(walk, module);
    if (walk->calls.forced_stop)
        return walk->calls.forced_stop;
    struct sigwalk_range gap = {module->info.start, module->info.end};
    const struct claim *claim = find_claim(module, walk_lookup_pc(walk), &gap);
    if (claim)
        return claim->is_watch ? watched_step(walk, module, claim->runtime)
                               : runtime_step_by(walk, claim->runtime);
    size_t count = walk->output.count;
    if (may_take_plain_steps(walk))
        plain_steps(walk, module, gap.start, gap.end);
    return walk->output.count > count ? SIGWALK_CONTINUE
                                      : recover_if_failed(walk, module_step(walk, module));
}
