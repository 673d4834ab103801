/* The dynamic section of a loaded module: its symbols and its relocations. */
#ifndef AGENT_HOOKS_DYNAMIC_H
#define AGENT_HOOKS_DYNAMIC_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dynamic {
    const char *path; /* empty or the program's own name, for the program */
    uint64_t bias, start, end;
    const Elf64_Phdr *segments;
    size_t segment_count;
    Elf64_Sym *symbols;
    const char *names;
    const uint32_t *gnu_hash, *sysv_hash;
    struct {
        const Elf64_Rela *first;
        size_t count;
    } relocations[2];
};

/* False for a module that has no symbols. */
bool dynamic_read(struct dynamic *module, const struct dl_phdr_info *info);

static inline bool dynamic_holds(const struct dynamic *module, uint64_t address)
{
    return address - module->start < module->end - module->start;
}

/* The module's next definition of a name, which has one for each version. Start with NULL. */
Elf64_Sym *dynamic_next_definition(const struct dynamic *module, const char *name,
                                   const Elf64_Sym *after);

/* Stores a word in the module, even where that is read-only. False if the kernel refuses. */
bool dynamic_store(const struct dynamic *module, uint64_t *place, uint64_t value);

#endif
