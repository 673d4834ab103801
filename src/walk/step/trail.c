/* Between two samples the program evicts what a walk reads from the CPU's caches, and each frame's
 * cache miss waits for the one before. A thread's outer frames seldom change, so their rules can be
 * fetched all at once. */
#include "walk/modules/modules.h"
#include "walk/step/rule.h"
#include "walk/walker.h"

enum { STACK_AHEAD = 4096 };

/* All these tables are in one file, so a short offset reaches them. */
static void add(struct walk_trail *trail, const void *place)
{
    trail->offsets[trail->count++] = (int32_t)((uintptr_t)place - (uintptr_t)rule_table);
}

HOT_IN_WALK void walk_leave_trail(struct walk_trail *trail, const struct sigwalk_stack *stack)
{
    enum { MOST_FOR_A_FRAME = 4 };
    const struct module *module = NULL;
    uint64_t mask = rule_mask();
    trail->count = 0;
    add(trail, modules_presence_place());
    for (size_t i = stack->count; i-- > 1 && trail->count + MOST_FOR_A_FRAME <= WALK_TRAIL_SIZE;) {
        const struct sigwalk_frame *frame = &stack->frames[i];
        if (frame->kind != SIGWALK_FRAME_NATIVE || !frame->module)
            continue;
        if (!module || module->id != frame->module) {
            module = module_by_id(frame->module);
            if (!module)
                continue;
            add(trail, module);
            add(trail, &module->key_offset);
        }
        /* A module is looked up by its innermost frame. */
        if (frame[-1].kind != SIGWALK_FRAME_NATIVE || frame[-1].module != frame->module)
            add(trail, modules_hint_place(frame->pc - 1));
        add(trail, rule_place(frame->pc + module->key_offset, mask, 0));
    }
}

HOT_IN_WALK void walk_prefetch(const struct walk_trail *trail, const struct walk_hints *hints,
                               const void *ucontext)
{
    uint64_t sp = cpu_context_sp(ucontext);
    PREFETCH_SECTION(sigwalk_data);
    PREFETCH_SECTION(sigwalk_walk);
    /* Not past the stack's end: each prefetch of an unmapped line walks the page tables again. */
    uint64_t size = hints->stack_high > sp ? hints->stack_high - sp : 0;
    for (uint64_t offset = 0; offset < size && offset < STACK_AHEAD; offset += CACHE_LINE)
        __builtin_prefetch((const void *)(sp + offset));
    for (size_t i = trail->count; i-- > 0;)
        __builtin_prefetch((const void *)((uintptr_t)rule_table + (uintptr_t)trail->offsets[i]));
}
