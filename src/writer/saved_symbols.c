#include "writer/saved_symbols.h"

#include "os/system.h"
#include "walk/walker.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_BYTES = 64 << 20, LONGEST_NAME = 16 << 10 };

/* Its symbols follow, and then their names. */
struct saved_table {
    struct saved_table *next;
    uint32_t module;
    size_t count, names_size;
    Elf64_Sym symbols[];
};

static _Atomic(struct saved_table *) tables;
static atomic_size_t saved_bytes;

static const struct saved_table *find_table(uint32_t module)
{
    const struct saved_table *table = atomic_load(&tables);
    while (table && table->module != module)
        table = table->next;
    return table;
}

static bool read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
    return pread(fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int fd, const Elf64_Ehdr *header, size_t index, Elf64_Shdr *section)
{
    return read_at(fd, section, sizeof *section, header->e_shoff + index * sizeof *section);
}

/* The path may have passed to another file. The first page holds the layout and the build id. */
static bool is_loaded_file(int fd, const struct sigwalk_module *module, Elf64_Ehdr *header)
{
    char stored[1024], loaded[sizeof stored];
    if (!read_at(fd, stored, sizeof stored, 0) || !walk_copy(module->start, loaded, sizeof loaded))
        return false;
    memcpy(header, stored, sizeof *header);
    return memcmp(stored, loaded, sizeof stored) == 0;
}

static void copy_table(int fd, uint32_t module, const Elf64_Shdr *symbols, const Elf64_Shdr *names)
{
    size_t size = sizeof(struct saved_table) + symbols->sh_size + names->sh_size + 1;
    if (symbols->sh_size > MOST_BYTES || names->sh_size > MOST_BYTES ||
        atomic_load(&saved_bytes) + size > MOST_BYTES)
        return;
    struct saved_table *table = map_memory(size);
    if (!table)
        return;
    *table = (struct saved_table){atomic_load(&tables), module,
                                  symbols->sh_size / sizeof(Elf64_Sym), names->sh_size};
    if (!read_at(fd, table->symbols, table->count * sizeof(Elf64_Sym), symbols->sh_offset) ||
        !read_at(fd, table->symbols + table->count, names->sh_size, names->sh_offset)) {
        munmap(table, size);
        return;
    }
    atomic_fetch_add(&saved_bytes, size);
    while (!atomic_compare_exchange_weak(&tables, &table->next, table))
        continue;
}

void symbols_save(uint32_t module, const char *path)
{
    int fd = find_table(module) ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    Elf64_Ehdr header;
    Elf64_Shdr symbols, names;
    if (is_loaded_file(fd, sigwalk_module_get(module), &header))
        for (size_t i = 0; i < header.e_shnum && read_section(fd, &header, i, &symbols); i++)
            if (symbols.sh_type == SHT_SYMTAB && read_section(fd, &header, symbols.sh_link, &names))
                copy_table(fd, module, &symbols, &names);
    close(fd);
}

bool symbols_visit_saved(uint32_t module, export_visitor *visit, void *data)
{
    const struct saved_table *table = find_table(module);
    for (size_t i = 0; table && i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        const char *names = (const char *)(table->symbols + table->count);
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < table->names_size &&
            strnlen(names + symbol->st_name, LONGEST_NAME) < LONGEST_NAME)
            visit(data, symbol->st_value, symbol->st_size, names + symbol->st_name);
    }
    return table;
}
