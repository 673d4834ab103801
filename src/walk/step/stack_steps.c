/* Steps that go by what is on the stack, where CFI is missing or is not enough. */
#include "walk/step/code.h"

enum { MAX_GUESSED_FRAME = 64 << 20 };

/* What a frame pointer points at. */
struct frame_record {
    uint64_t fp, pc;
};

static bool read_record(struct sigwalk_walk *walk, uint64_t fp, struct frame_record *record)
{
    if (fp % 8 || fp - walk->cursor.sp > MAX_GUESSED_FRAME ||
        !memory_read(&walk->memory, fp, record, sizeof *record))
        return false;
    record->pc = cpu_strip_return_address(record->pc);
    return code_is_return_address(walk, record->pc);
}

void frame_pointer_settle_sp(struct sigwalk_walk *walk)
{
    struct sigwalk_cursor *cursor = &walk->cursor;
    const struct module *module = modules_find(&walk->memory, &walk->checked, cursor->pc - 1);
    rule_t rule = module ? code_rule(walk, module) : 0;
    uint64_t sp = cursor->fp - rule_slot_offset(rule) - rule_slot_to_fp(rule);
    if (rule_slot_to_fp(rule) && !(rule & RULE_FROM_FP) && sp - cursor->sp < MAX_GUESSED_FRAME)
        cursor->sp = sp;
}

bool frame_pointer_is_plausible(struct sigwalk_walk *walk)
{
    struct frame_record record;
    return read_record(walk, walk->cursor.fp, &record);
}

int frame_pointer_step(struct sigwalk_walk *walk)
{
    struct sigwalk_cursor *cursor = &walk->cursor;
    struct frame_record record;
    if (!read_record(walk, cursor->fp, &record))
        return SIGWALK_STOP_NO_CFI;
    cursor->pc = record.pc;
    cursor->sp = cursor->fp + sizeof record;
    cursor->fp = record.fp;
    cursor->link = 0;
    cursor->flags = SIGWALK_FRAME_GUESSED;
    if (CPU_HAS_LINK)
        frame_pointer_settle_sp(walk);
    walk_forget_registers(walk);
    return SIGWALK_CONTINUE;
}

int frame_pointer_recover(struct sigwalk_walk *walk, const struct module *module)
{
    struct module_cfi cfi;
    struct cpu_reader code = code_reader(walk);
    struct frame_record record;
    uint64_t height, target = 0;
    if (code_find_entry(&cfi, walk, module, walk_lookup_pc(walk)) != CFI_OK ||
        !cpu_frame_pointer_height(&code, cfi.entry.start, walk->cursor.pc, &height) ||
        !read_record(walk, walk->cursor.sp + height, &record))
        return -1;
    walk->cursor.fp = walk->cursor.sp + height;
    /* The body may have lowered sp further, so only a call to this very function is proof. */
    cpu_follows_call(&code, record.pc, &target);
    return target == cfi.entry.start ? 0 : SIGWALK_FRAME_GUESSED;
}

/* musl calls main and each thread's routine from code that has no CFI and never returns. If the
 * next return address on the stack is a root's, no frame lies between. */
int root_step(struct sigwalk_walk *walk)
{
    enum { MAX_WORDS = 8 };
    struct sigwalk_cursor *cursor = &walk->cursor, before = *cursor;
    bool found = false;
    for (int i = 0; i < MAX_WORDS && !found; i++, cursor->sp += sizeof cursor->pc)
        found = memory_read(&walk->memory, cursor->sp, &cursor->pc, sizeof cursor->pc) &&
                code_is_return_address(walk, cursor->pc);
    cursor->flags = 0;
    const struct module *module =
        found ? modules_find(&walk->memory, &walk->checked, cursor->pc) : NULL;
    if (module && rule_kind(code_rule(walk, module)) == RULE_ROOT) {
        walk_forget_registers(walk);
        return SIGWALK_CONTINUE;
    }
    *cursor = before;
    return SIGWALK_STOP_NO_CFI;
}
