#include "walk/modules/modules.h"

#include "walk/walker.h"

#include <sigwalk/runtime.h>
#include <string.h>

enum { MAX_MODULES = 16384, TEXT_SIZE = 2 << 20, HINTS = 4096, MAX_GROUPS = 1 << 18 };

/* Whether a module is mapped in the calling process. One of another process never is. */
enum presence { UNPUBLISHED, ABSENT, PRESENT, PINNED };

static enum presence presence_when_found(const struct memory *memory)
{
    return memory->process ? ABSENT : PRESENT;
}

/* These pages are touched only as they are used. Index 0 stands for no module. */
static struct module modules[MAX_MODULES];
static _Atomic uint8_t presence[MAX_MODULES];
static uint8_t text[TEXT_SIZE];
static _Atomic uint16_t hints[HINTS]; /* the module last seen at a page */
static _Atomic(struct cfi_group) groups[MAX_GROUPS];
static _Atomic uint64_t last_id, text_used, keys_used, groups_used;

HOT_IN_WALK _Atomic uint16_t *modules_hint_place(uint64_t address)
{
    return &hints[address / MEMORY_PAGE % HINTS];
}

HOT_IN_WALK const void *modules_presence_place(void)
{
    return (const void *)presence;
}

static uint32_t newest_id(void)
{
    uint64_t id = last_id;
    return id < MAX_MODULES ? (uint32_t)id : MAX_MODULES - 1;
}

HOT_IN_WALK const struct sigwalk_module *sigwalk_module_get(uint32_t id)
{
    return id < MAX_MODULES && presence[id] != UNPUBLISHED ? &modules[id].info : NULL;
}

HOT_IN_WALK bool module_may_vanish(const struct module *module)
{
    return module->file.role == MODULE_UNLOADABLE && presence[module->id] != PINNED;
}

HOT_IN_WALK bool module_is_present(struct memory *memory, const struct module *module)
{
    if (!module_may_vanish(module))
        return true;
    if (module->build_id_address)
        return memory_holds(memory, module->build_id_address, module->build_id_prefix);
    return identity_holds(memory, module);
}

static bool keep_text(struct memory *memory, struct module *module, size_t path_size)
{
    size_t id_size = module->info.build_id_size;
    uint64_t start = atomic_fetch_add(&text_used, path_size + id_size);
    if (start + path_size + id_size > TEXT_SIZE)
        return false;
    uint8_t *path = text + start, *id = path + path_size;
    if ((path_size > 1 && !memory_read_own(memory, module->file.path, path, path_size - 1)) ||
        (id_size && !memory_read_process(memory, (uint64_t)module->info.build_id, id, id_size)))
        return false;
    bool is_own_program = module->file.role == MODULE_PROGRAM && !memory->process;
    module->info.loader_name = (const char *)path;
    module->info.path = is_own_program ? process_start()->path : (const char *)path;
    module->info.build_id = id;
    module->file.path = (uint64_t)path;
    return true;
}

static bool keep_excerpt(struct memory *memory, struct cfi_excerpt *excerpt, uint64_t address,
                         size_t size)
{
    excerpt->size = size;
    excerpt->address = memory_read_process(memory, address, excerpt->bytes, size) ? address : 0;
    return excerpt->address;
}

/* Linkers all write the header's distance to .eh_frame in its second word, and its count of FDEs in
 * the third. If one did not, the search would only be slower. */
static void keep_excerpts(struct memory *memory, struct module *module)
{
    int32_t distance;
    uint64_t header = module->tables.header;
    if (!header || !keep_excerpt(memory, &module->cfi_header, header, 24))
        return;
    memcpy(&distance, module->cfi_header.bytes + 4, sizeof distance);
    keep_excerpt(memory, &module->first_cies, header + 4 + (uint64_t)distance,
                 sizeof module->first_cies.bytes);
}

static void reserve_groups(struct module *module)
{
    struct cfi_tables *tables = &module->tables;
    uint32_t entries;
    if (!module->cfi_header.address)
        return;
    memcpy(&entries, module->cfi_header.bytes + 8, sizeof entries);
    uint64_t count = ((uint64_t)entries + CFI_GROUP_SIZE - 1) / CFI_GROUP_SIZE;
    uint64_t first = count <= MAX_GROUPS / 2 ? atomic_fetch_add(&groups_used, count) : MAX_GROUPS;
    if (first + count > MAX_GROUPS)
        return;
    tables->groups = &groups[first];
    tables->group_count = count;
}

/* Two threads may add the same file at once. It then has two ids, which does no harm. */
static const struct module *add(struct memory *memory, struct module *module, size_t path_size,
                                bool may_change)
{
    keep_excerpts(memory, module);
    if (last_id >= MAX_MODULES - 1 || !keep_text(memory, module, path_size) ||
        (may_change && !identity_confirm(memory, module)))
        return NULL;
    if (!module->tables.header && !elf_find_frames(memory, module))
        elf_search_frames(memory, module);
    reserve_groups(module);
    uint64_t size = module->info.end - module->info.start + 1;
    uint64_t key = atomic_fetch_add(&keys_used, (size | (MEMORY_PAGE - 1)) + 1);
    uint64_t id = atomic_fetch_add(&last_id, 1) + 1;
    if (id >= MAX_MODULES || key + size > MODULE_KEY_LIMIT)
        return NULL;
    module->id = (uint32_t)id;
    module->key_offset = key - module->info.start;
    modules[id] = *module;
    presence[id] = presence_when_found(memory);
    return &modules[id];
}

static const struct module *find_or_add(struct memory *memory, const struct loaded_file *file,
                                        uint64_t address, bool may_change)
{
    struct module module;
    size_t path_size = identity_read(memory, file, &module);
    if (!path_size || address < module.info.start || address >= module.info.end)
        return NULL;
    for (uint32_t id = newest_id(); id; id--) {
        const struct module *old = &modules[id];
        if (presence[id] != UNPUBLISHED && old->identity == module.identity) {
            presence[id] = presence_when_found(memory);
            return old;
        }
    }
    return add(memory, &module, path_size, may_change);
}

static const struct module *discover(struct memory *memory, uint64_t address)
{
    struct loaded_file file;
    if (!loader_find(memory, address, &file))
        return NULL;
    return find_or_add(memory, &file, address, file.role == MODULE_UNLOADABLE);
}

static inline bool holds(uint32_t id, uint64_t address)
{
    return address >= modules[id].info.start && address < modules[id].info.end;
}

static inline bool is_at(uint32_t id, uint64_t address)
{
    return atomic_load_explicit(&presence[id], memory_order_acquire) >= PRESENT &&
           holds(id, address);
}

HOT_IN_WALK static bool check_once(struct memory *memory, struct checked_modules *checked,
                                   uint32_t id)
{
    const size_t count = sizeof checked->ids / sizeof checked->ids[0];
    for (size_t i = 0; i < count; i++)
        if (checked->ids[i] == id)
            return true;
    if (!module_is_present(memory, &modules[id])) {
        presence[id] = ABSENT;
        return false;
    }
    checked->ids[checked->next++ % count] = (uint16_t)id;
    return true;
}

HOT_IN_WALK const struct module *modules_hinted(struct memory *memory,
                                                struct checked_modules *checked, uint64_t address)
{
    uint32_t id = atomic_load_explicit(modules_hint_place(address), memory_order_relaxed);
    if (!is_at(id, address) || memory->process)
        return NULL;
    bool present = modules[id].file.role != MODULE_UNLOADABLE || check_once(memory, checked, id);
    return present ? &modules[id] : NULL;
}

static const struct module *search_other_process(struct memory *memory,
                                                 struct checked_modules *checked, uint64_t address)
{
    struct walk_process *process = memory->process;
    for (size_t i = 0; i < process->modules_met && i < PROCESS_CACHED_MODULES; i++) {
        uint32_t id = process->module_ids[i];
        if (!holds(id, address))
            continue;
        if (check_once(memory, checked, id))
            return &modules[id];
        process->module_ids[i] = 0;
    }
    const struct module *module = discover(memory, address);
    if (module)
        process->module_ids[process->modules_met++ % PROCESS_CACHED_MODULES] = (uint16_t)module->id;
    return module;
}

const struct module *modules_search(struct memory *memory, struct checked_modules *checked,
                                    uint64_t address)
{
    if (memory->process)
        return search_other_process(memory, checked, address);
    uint32_t id = newest_id();
    while (id && !(is_at(id, address) && check_once(memory, checked, id)))
        id--;
    const struct module *module = id ? &modules[id] : discover(memory, address);
    if (module)
        atomic_store_explicit(modules_hint_place(address), (uint16_t)module->id,
                              memory_order_relaxed);
    return module;
}

void walk_native_frame(uint64_t pc, struct sigwalk_frame *frame)
{
    struct memory memory;
    struct checked_modules checked = {{0}, 0};
    memory_init(&memory, NULL);
    memory.method = MEMORY_KERNEL;
    const struct module *module = modules_find(&memory, &checked, pc);
    *frame = (struct sigwalk_frame){.pc = pc, .module = module ? module->id : 0, .position = -1};
}

uint32_t walk_add_module(const char *path, uint64_t header)
{
    struct memory memory;
    memory_init(&memory, NULL);
    struct loaded_file file = {.header = header, .path = (uint64_t)path};
    const struct module *module = find_or_add(&memory, &file, header, false);
    return module ? module->id : 0;
}

uint32_t walk_add_unwalked_module(const struct sigwalk_module *info)
{
    uint64_t id = atomic_fetch_add(&last_id, 1) + 1;
    if (id >= MAX_MODULES)
        return 0;
    modules[id] = (struct module){.info = *info, .id = (uint32_t)id};
    presence[id] = ABSENT;
    return (uint32_t)id;
}

int sigwalk_enable_guarded_loads(uint64_t handler_module, uint64_t veto)
{
    struct sigwalk_frame frame;
    walk_native_frame(handler_module, &frame);
    const struct sigwalk_module *module = sigwalk_module_get(frame.module);
    if (!module)
        return -ENOENT;
    presence[frame.module] = PINNED;
    return guard_allow(module->start, module->end, veto) ? 0 : -ENOSPC;
}
