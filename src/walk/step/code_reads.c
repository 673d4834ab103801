/* Reads CFI and instructions. The host may protect or unmap even its own program's, as it does to
 * move them to huge pages, so they are copied by the kernel, and what was learned is cached. */
#include "walk/step/code.h"

enum { CACHED_ENTRIES = 2048, CACHED_RETURNS = 8192, ENTRY_BLOCK_SIZE = 256 };

/* The FDE last found for a block of code: the block's key, and then the FDE's offset. */
static _Atomic uint64_t entries[CACHED_ENTRIES];

/* The keys of pcs that follow a call. */
static _Atomic uint64_t return_addresses[CACHED_RETURNS];

/* A function that asks for its own callers may count on their tables, as a C++ throw does. */
static bool may_load_cfi(struct sigwalk_walk *walk, const struct module *module)
{
    if (!walk->trusted_size || module->file.role == MODULE_UNLOADABLE)
        return false;
    if (walk->probed_module != module && cpu_is_readable(module->cfi_start + module->cfi_size - 1))
        walk->probed_module = module;
    return walk->probed_module == module;
}

/* In another thread's walk, the module may be replaced while it is read. */
static bool may_keep_findings(const struct sigwalk_walk *walk, const struct module *module)
{
    return walk->on_own_thread || !module_may_vanish(module);
}

/* With no table, a search reads FDE after FDE, which a neighbouring pc's may save. */
static enum cfi_status find_near_last(struct module_cfi *cfi, uint64_t pc)
{
    const struct module *module = cfi->module;
    uint64_t block = (pc + module->key_offset) / ENTRY_BLOCK_SIZE + 1;
    _Atomic uint64_t *place = &entries[block % CACHED_ENTRIES];
    uint64_t cached = atomic_load_explicit(place, memory_order_relaxed);
    uint64_t address = module->info.start + (uint32_t)cached;
    if (cached >> 32 == block &&
        cfi_read_entry(&cfi->bytes.source, &module->tables, address, pc, &cfi->entry) == CFI_OK)
        return CFI_OK;
    enum cfi_status status = cfi_find_entry(&cfi->bytes.source, &module->tables, pc, &cfi->entry);
    uint64_t offset = status == CFI_OK ? cfi->entry.address - module->info.start : UINT64_MAX;
    if (offset <= UINT32_MAX && may_keep_findings(cfi->walk, module))
        atomic_store_explicit(place, block << 32 | offset, memory_order_relaxed);
    return status;
}

HOT_IN_DECODE enum cfi_status code_find_entry(struct module_cfi *cfi, struct sigwalk_walk *walk,
                                              const struct module *module, uint64_t pc)
{
    struct cfi_source *source = &cfi->bytes.source;
    copied_cfi_init(&cfi->bytes, &walk->memory, walk->budget);
    cfi->walk = walk;
    cfi->module = module;
    if (module->id) {
        cfi->bytes.module = may_keep_findings(walk, module) ? module : NULL;
        cfi->bytes.low = module->info.start;
        cfi->bytes.high = module->info.end;
    }
    if (may_load_cfi(walk, module)) {
        source->bytes = (const uint8_t *)(source->address = module->cfi_start);
        source->size = module->cfi_size;
    }
    struct cfi_tables tables = module->tables;
    if (!may_keep_findings(walk, module))
        tables.groups = NULL;
    enum cfi_status status = tables.header || !module->id
                                 ? cfi_find_entry(source, &tables, pc, &cfi->entry)
                                 : find_near_last(cfi, pc);
    walk->budget = cfi->bytes.source.budget;
    return status;
}

HOT_IN_DECODE enum cfi_status code_find_row(struct module_cfi *cfi, struct sigwalk_walk *walk,
                                            const struct module *module, uint64_t pc)
{
    enum cfi_status status = code_find_entry(cfi, walk, module, pc);
    if (status == CFI_OK)
        status = cfi_decode_row(&cfi->bytes.source, &module->tables, &cfi->entry, pc, &cfi->row);
    walk->budget = cfi->bytes.source.budget;
    return status;
}

static bool read_code(void *memory, uint64_t address, void *buffer, size_t size)
{
    return memory_read_process(memory, address, buffer, size);
}

struct cpu_reader code_reader(struct sigwalk_walk *walk)
{
    return (struct cpu_reader){read_code, &walk->memory};
}

bool code_is_return_address(struct sigwalk_walk *walk, uint64_t pc)
{
    const struct module *module = modules_hinted(&walk->memory, &walk->checked, pc - 1);
    uint64_t key = module ? pc + module->key_offset : 0, target;
    _Atomic uint64_t *place = &return_addresses[key % CACHED_RETURNS];
    if (key && atomic_load_explicit(place, memory_order_relaxed) == key)
        return true;
    struct cpu_reader code = code_reader(walk);
    if (!cpu_follows_call(&code, pc, &target) && cpu_find_landmark(&code, pc) == CPU_NO_LANDMARK)
        return false;
    if (key)
        atomic_store_explicit(place, key, memory_order_relaxed);
    return true;
}
