#include "agent/hooks/redirect.h"

#include <dlfcn.h>
#include <string.h>

struct search {
    const char *name;
    struct dynamic *module;
};

static int stop_at_definer(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct search *search = data;
    return dynamic_read(search->module, info) &&
           dynamic_next_definition(search->module, search->name, NULL);
}

bool find_definer(const char *name, struct dynamic *module)
{
    return dl_iterate_phdr(stop_at_definer, &(struct search){name, module});
}

struct pass {
    struct redirection *list;
    size_t count;
    bool undoes, was_refused;
};

static uint64_t old_target(const struct pass *pass, const struct redirection *entry)
{
    return (uintptr_t)(pass->undoes ? entry->hook : *entry->real);
}

static uint64_t new_target(const struct pass *pass, const struct redirection *entry)
{
    return (uintptr_t)(pass->undoes ? *entry->real : entry->hook);
}

static void change_symbols(struct pass *pass, const struct redirection *entry,
                           const struct dynamic *module)
{
    for (Elf64_Sym *symbol = NULL; (symbol = dynamic_next_definition(module, entry->name, symbol));)
        if (module->bias + symbol->st_value == old_target(pass, entry))
            pass->was_refused |=
                !dynamic_store(module, &symbol->st_value, new_target(pass, entry) - module->bias);
}

static void change_slot(struct pass *pass, const struct dynamic *module,
                        const Elf64_Rela *relocation)
{
    const Elf64_Sym *symbol = &module->symbols[ELF64_R_SYM(relocation->r_info)];
    uint64_t *slot = (uint64_t *)(module->bias + relocation->r_offset);
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol == module->symbols || (type != STT_FUNC && type != STT_NOTYPE) ||
        (uintptr_t)slot % sizeof *slot)
        return;
    for (const struct redirection *entry = pass->list; entry < pass->list + pass->count; entry++)
        if (entry->is_made && strcmp(module->names + symbol->st_name, entry->name) == 0 &&
            *slot == old_target(pass, entry))
            pass->was_refused |= !dynamic_store(module, slot, new_target(pass, entry));
}

static int change_slots_of(struct dl_phdr_info *info, size_t size, void *pass)
{
    (void)size;
    struct dynamic module;
    /* What we allocate or lock ourselves is no part of the profile. */
    if (!dynamic_read(&module, info) || dynamic_holds(&module, (uintptr_t)change_slots_of))
        return 0;
    for (size_t table = 0; table < 2; table++)
        for (size_t i = 0; i < module.relocations[table].count; i++)
            change_slot(pass, &module, &module.relocations[table].first[i]);
    return 0;
}

static void change_slots(struct pass *pass)
{
    /* This waits for any dlopen that is under way. A later one binds to the changed symbols, so no
     * slot is changed in a module that is still being relocated. */
    (void)!dlopen(NULL, RTLD_LAZY);
    dl_iterate_phdr(change_slots_of, pass);
}

bool redirect(struct redirection *list, size_t count, const struct dynamic *only_in)
{
    struct pass pass = {.list = list, .count = count};
    /* All are found first, since a hook may call any of them. */
    for (struct redirection *entry = list; entry < list + count; entry++) {
        struct dynamic module;
        if (!find_definer(entry->name, &module) || (only_in && only_in->start != module.start))
            continue;
        const Elf64_Sym *symbol = dynamic_next_definition(&module, entry->name, NULL);
        uint64_t address = module.bias + symbol->st_value;
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;
        if (address != (uintptr_t)entry->hook)
            *entry->real = (any_function)address;
        entry->size = symbol->st_size;
        entry->is_made = entry->hook;
    }
    for (struct redirection *entry = list; entry < list + count; entry++) {
        struct dynamic module;
        if (entry->is_made && find_definer(entry->name, &module))
            change_symbols(&pass, entry, &module);
    }
    change_slots(&pass);
    return !pass.was_refused;
}

void undo_redirections(struct redirection *list, size_t count)
{
    struct pass pass = {.list = list, .count = count, .undoes = true};
    bool was_any_made = false;
    for (struct redirection *entry = list; entry < list + count; entry++) {
        struct dynamic module;
        if (entry->is_made && find_definer(entry->name, &module))
            change_symbols(&pass, entry, &module);
        was_any_made |= entry->is_made;
    }
    if (was_any_made)
        change_slots(&pass);
    for (size_t i = 0; i < count; i++)
        list[i].is_made = false;
}
