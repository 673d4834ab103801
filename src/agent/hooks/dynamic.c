#include "agent/hooks/dynamic.h"

#include "os/handler/kernel.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void take_entry(struct dynamic *module, const Elf64_Dyn *entry)
{
    /* glibc adds the bias in place, and musl does not. */
    uint64_t value = entry->d_un.d_val;
    void *address = (void *)(dynamic_holds(module, value) ? value : value + module->bias);
    if (entry->d_tag == DT_SYMTAB)
        module->symbols = address;
    else if (entry->d_tag == DT_STRTAB)
        module->names = address;
    else if (entry->d_tag == DT_GNU_HASH)
        module->gnu_hash = address;
    else if (entry->d_tag == DT_HASH)
        module->sysv_hash = address;
    else if (entry->d_tag == DT_RELA || entry->d_tag == DT_JMPREL)
        module->relocations[entry->d_tag == DT_JMPREL].first = address;
    else if (entry->d_tag == DT_RELASZ || entry->d_tag == DT_PLTRELSZ)
        module->relocations[entry->d_tag == DT_PLTRELSZ].count = value / sizeof(Elf64_Rela);
}

bool dynamic_read(struct dynamic *module, const struct dl_phdr_info *info)
{
    *module = (struct dynamic){.path = info->dlpi_name,
                               .bias = info->dlpi_addr,
                               .start = UINT64_MAX,
                               .segments = info->dlpi_phdr,
                               .segment_count = info->dlpi_phnum};
    const Elf64_Dyn *entry = NULL;
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        uint64_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            entry = (const Elf64_Dyn *)start;
        if (segment->p_type == PT_LOAD) {
            module->start = least_of(module->start, start);
            module->end = most_of(module->end, start + segment->p_memsz);
        }
    }
    for (; entry && entry->d_tag != DT_NULL; entry++)
        take_entry(module, entry);
    return module->symbols && module->names;
}

/* A chain of either table holds all the symbols of one name. Index 0 ends it. */
static uint32_t first_in_chain(const struct dynamic *module, const char *name)
{
    const uint32_t *table = module->gnu_hash ? module->gnu_hash : module->sysv_hash;
    uint32_t gnu = 5381, sysv = 0;
    for (const char *c = name; *c; c++) {
        gnu = gnu * 33 + (uint8_t)*c;
        sysv = (sysv << 4) + (uint8_t)*c;
        sysv = (sysv ^ (sysv >> 28 << 4)) & 0xfffffff;
    }
    if (!table || table[0] == 0)
        return 0;
    return module->gnu_hash ? table[4 + 2 * table[2] + gnu % table[0]] : table[2 + sysv % table[0]];
}

static uint32_t next_in_chain(const struct dynamic *module, uint32_t index)
{
    const uint32_t *gnu = module->gnu_hash;
    if (!gnu)
        return module->sysv_hash[2 + module->sysv_hash[0] + index];
    return gnu[4 + 2 * gnu[2] + gnu[0] + index - gnu[1]] & 1 ? 0 : index + 1;
}

Elf64_Sym *dynamic_next_definition(const struct dynamic *module, const char *name,
                                   const Elf64_Sym *after)
{
    uint32_t index = after ? next_in_chain(module, (uint32_t)(after - module->symbols))
                           : first_in_chain(module, name);
    for (; index; index = next_in_chain(module, index)) {
        Elf64_Sym *symbol = &module->symbols[index];
        if (symbol->st_shndx != SHN_UNDEF && strcmp(module->names + symbol->st_name, name) == 0)
            return symbol;
    }
    return NULL;
}

/* What the loader has left the page as. */
static int protection_of(const struct dynamic *module, uint64_t page, uint64_t page_size)
{
    int protection = PROT_NONE;
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        uint64_t start = module->bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (page < (start & -page_size) || page >= end)
            continue;
        if (segment->p_type == PT_GNU_RELRO && page + page_size <= end)
            return PROT_READ;
        if (segment->p_type == PT_LOAD)
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

bool dynamic_store(const struct dynamic *module, uint64_t *place, uint64_t value)
{
    uint64_t size = (uint64_t)getpagesize(), page = (uintptr_t)place & -size;
    int usual = protection_of(module, page, size);
    if (usual == PROT_NONE ||
        kernel_call(SYS_mprotect, (long)page, (long)size, usual | PROT_WRITE, 0) != 0)
        return false;
    __atomic_store_n(place, value, __ATOMIC_RELEASE);
    kernel_call(SYS_mprotect, (long)page, (long)size, usual, 0);
    return true;
}
