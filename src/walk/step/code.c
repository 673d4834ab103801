#include "walk/step/code.h"

#define NO_KEY UINT64_MAX

static bool is_unchanged(const struct cfi_row *row, unsigned column)
{
    return row->kind[column] == CFI_UNSPECIFIED || row->kind[column] == CFI_SAME_VALUE;
}

static bool is_saved(const struct cfi_row *row, unsigned column)
{
    return row->kind[column] == CFI_AT_OFFSET && row->operand[column];
}

/* Only such a function saves the two registers that carry the exception. */
static bool may_resume(const struct cfi_row *row)
{
    return is_saved(row, 0) && is_saved(row, 1);
}

bool code_is_resuming(struct module_cfi *cfi)
{
    struct cpu_reader code = code_reader(cfi->walk);
    return may_resume(&cfi->row) && cpu_is_about_to_resume(&code, cfi->walk->cursor.pc);
}

HOT_IN_DECODE static rule_t rule_from_row(struct module_cfi *cfi)
{
    const struct cfi_entry *entry = &cfi->entry;
    const struct cfi_row *row = &cfi->row;
    unsigned column = entry->return_column;
    if (row->kind[column] == CFI_UNDEFINED)
        return rule_of_kind(RULE_ROOT);
    bool leaf = CPU_HAS_LINK && column == CPU_LINK && is_unchanged(row, column);
    if (entry->signal_frame || row->cfa_expression || code_is_resuming(cfi) ||
        (row->cfa_register != CPU_SP && row->cfa_register != CPU_FP) ||
        !is_unchanged(row, CPU_SP) || !(leaf || is_saved(row, column)) ||
        !(is_unchanged(row, CPU_FP) || is_saved(row, CPU_FP)))
        return rule_of_kind(RULE_OTHER);
    struct cpu_frame_shape shape = {row->cfa_register == CPU_FP, row->cfa_offset,
                                    leaf ? 0 : row->operand[column],
                                    is_saved(row, CPU_FP) ? row->operand[CPU_FP] : 0, true};
    return rule_from_shape(leaf ? RULE_LEAF : RULE_PLAIN, &shape);
}

/* Whether the code runs from `at` to `pc` with no call before the last instruction. */
static bool runs_straight(struct sigwalk_walk *walk, uint64_t at, uint64_t pc)
{
    enum { MAX_INSTRUCTIONS = 64 };
    struct cpu_reader code = code_reader(walk);
    struct cpu_jump jump;
    for (unsigned count = 0; count < MAX_INSTRUCTIONS && cpu_decode_jump(&code, at, &jump);
         count++) {
        if (pc - at < jump.length)
            return true;
        if (jump.is_call)
            break;
        at = jump.may_run_on ? at + jump.length : jump.target;
    }
    return false;
}

/* glibc's loader, musl's programs and those of many other languages start in code with no CFI. */
static bool is_entry_code(struct module_cfi *cfi, uint64_t pc)
{
    const struct module *module = cfi->module;
    bool is_program = module->file.role == MODULE_PROGRAM;
    uint64_t size = module->file.role == MODULE_LOADER ? CPU_LOADER_ENTRY_SIZE
                    : is_program                       ? CPU_PROGRAM_ENTRY_SIZE
                                                       : 0;
    return (pc - module->entry < size || (is_program && !walk_is_interrupted(cfi->walk) &&
                                          runs_straight(cfi->walk, module->entry, pc))) &&
           code_find_entry(cfi, cfi->walk, module, module->entry) == CFI_MISSING;
}

static rule_t rule_from_instructions(struct module_cfi *cfi)
{
    struct sigwalk_walk *walk = cfi->walk;
    struct cpu_reader code = code_reader(walk);
    struct cpu_frame_shape shape;
    uint64_t pc = walk->cursor.pc;
    if (is_entry_code(cfi, walk_lookup_pc(walk)))
        return rule_of_kind(RULE_ROOT);
    if (!walk_is_interrupted(walk) && !code_is_return_address(walk, pc))
        return rule_of_kind(RULE_NONE);
    if (!cpu_shape_from_code(&code, pc, !walk_is_interrupted(walk), &shape))
        return RULE_NO_CFI;
    bool certain = shape.certain || elf_is_runtime_stub(&walk->memory, cfi->module, pc);
    return rule_from_shape(certain ? RULE_READ : RULE_GUESSED, &shape);
}

/* Another process may have written the index. So it gives only plain rules, and no expression that
 * could read any of our memory. */
static rule_t rule_without_cfi(struct module_cfi *cfi)
{
    rule_t rule = code_find_indexed_row(cfi, walk_lookup_pc(cfi->walk)) ? rule_from_row(cfi) : 0;
    return rule && rule_kind(rule) != RULE_OTHER ? rule : rule_from_instructions(cfi);
}

static rule_t make_rule(struct module_cfi *cfi, enum cfi_status status)
{
    struct sigwalk_walk *walk = cfi->walk;
    /* No call precedes a landmark, so it is outside the FDE that was found, or that is a signal's.
     */
    if (status == CFI_OK && !cfi->entry.signal_frame && walk->cursor.pc != cfi->entry.end)
        return rule_from_row(cfi);
    struct cpu_reader code = code_reader(walk);
    switch (cpu_find_landmark(&code, walk->cursor.pc)) {
    case CPU_SIGNAL_TRAMPOLINE:
        return rule_of_kind(RULE_SIGNAL);
    case CPU_CONTEXT_START:
        return rule_of_kind(RULE_ROOT);
    case CPU_AFTER_CLONE:
        return rule_of_kind(RULE_OTHER);
    default:
        return status == CFI_OK ? rule_from_row(cfi) : rule_without_cfi(cfi);
    }
}

static bool holds_for_block(const struct module_cfi *cfi, uint64_t key)
{
    uint64_t start = cfi->walk->cursor.pc - key % RULE_BLOCK_SIZE;
    return start >= cfi->row.start && start + RULE_BLOCK_SIZE <= cfi->row.end &&
           !cfi->entry.signal_frame && !may_resume(&cfi->row);
}

/* Sets `key` to where the rule may be cached, or to NO_KEY. */
HOT_IN_DECODE static rule_t decode_rule(struct sigwalk_walk *walk, const struct module *module,
                                        uint64_t *key)
{
    struct module_cfi cfi;
    enum cfi_status status = code_find_row(&cfi, walk, module, walk_lookup_pc(walk));
    *key = NO_KEY;
    if (status != CFI_OK && status != CFI_MISSING)
        return rule_of_kind(RULE_OTHER);
    rule_t rule = make_rule(&cfi, status);
    /* Another file may have taken the module's place while it was read. */
    if (!rule || (module != walk->running && !module_is_present(&walk->memory, module)))
        return rule;
    *key = walk->cursor.pc + module->key_offset;
    if (status == CFI_OK && walk_is_interrupted(walk) && holds_for_block(&cfi, *key))
        *key = rule_block_key(*key);
    return rule;
}

HOT_IN_DECODE static __attribute__((noinline)) rule_t
make_and_store_rule(struct sigwalk_walk *walk, const struct module *module)
{
    uint64_t key, second_key;
    if (!walk->has_decoded)
        PREFETCH_SECTION(sigwalk_decode);
    walk->has_decoded = true;
    rule_t rule = decode_rule(walk, module, &key);
    if (key == NO_KEY)
        return rule;
    /* This thread's own frames keep their modules loaded. Any other module may have been unloaded
     * and loaded again while it was read, so decode twice and compare. */
    if (!walk->on_own_thread && module_may_vanish(module)) {
        memory_forget(&walk->memory);
        if (decode_rule(walk, module, &second_key) != rule || second_key != key)
            return rule;
    }
    rule_store(key, walk_is_interrupted(walk), rule);
    return rule;
}

HOT_IN_WALK rule_t code_rule(struct sigwalk_walk *walk, const struct module *module)
{
    uint64_t key = walk->cursor.pc + module->key_offset;
    bool interrupted = walk_is_interrupted(walk);
    rule_t rule = interrupted ? rule_find(rule_block_key(key), true) : 0;
    if (!rule)
        rule = rule_find(key, interrupted);
    return rule ? rule : make_and_store_rule(walk, module);
}
