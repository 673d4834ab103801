#include "writer/module_file.h"

#include "os/handler/kernel.h"
#include "os/system.h"
#include "walk/walker.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_EXPORTS = 1 << 20, MAX_NAME_SIZE = 1024, PAGE = 4096 };

static bool is_loaded(uint32_t module)
{
    struct sigwalk_frame frame;
    walk_native_frame(sigwalk_module_get(module)->start, &frame);
    return frame.module == module;
}

/* Lines read "start-end permissions offset device inode path", in order of address. */
static bool search_maps(int fd, uint64_t address, char path[PATH_MAX])
{
    char text[2 * PATH_MAX];
    size_t held = 0;
    for (ssize_t count; (count = read(fd, text + held, sizeof text - held)) > 0;) {
        char *line = text, *limit = text + held + count;
        for (char *end; (end = memchr(line, '\n', (size_t)(limit - line))); line = end + 1) {
            *end = '\0';
            uint64_t start = strtoull(line, &line, 16);
            if (address >= strtoull(line + 1, &line, 16))
                continue;
            const char *name = strpbrk(line, "/[");
            return address >= start && name && snprintf(path, PATH_MAX, "%s", name) < PATH_MAX;
        }
        held = (size_t)(limit - line);
        memmove(text, line, held);
    }
    return false;
}

static bool mapped_path(uint64_t address, char path[PATH_MAX])
{
    /* /proc/self/maps is empty once the main thread has gone. */
    int fd = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool found = search_maps(fd, address, path);
    close(fd);
    return found;
}

void find_module_file(uint32_t id, struct module_file *file)
{
    static const char deleted[] = " (deleted)";
    const struct sigwalk_module *module = sigwalk_module_get(id);
    bool replaced = false;

    /* Only the kernel knows where a relative path led, and whether the file has been replaced,
     * which matters when no build id can tell. */
    bool ask_kernel = module->path[0] != '/' || module->build_id_size == 0;
    /* Another library may take the address meanwhile. */
    if (ask_kernel && is_loaded(id) && mapped_path(module->start, file->path) && is_loaded(id)) {
        size_t length = strlen(file->path), kept = length - strlen(deleted);
        replaced = length > strlen(deleted) && strcmp(file->path + kept, deleted) == 0;
        file->path[replaced ? kept : length] = '\0';
    } else if (!strchr(module->path, '/') || !make_absolute(module->path, file->path, PATH_MAX)) {
        snprintf(file->path, PATH_MAX, "%s", module->path);
    }

    struct stat status;
    file->exists = !replaced && file->path[0] == '/' && stat(file->path, &status) == 0;
    file->size = file->exists ? (uint64_t)status.st_size : 0;
    file->modified_ns = file->exists ? nanoseconds_of(status.st_mtim) : 0;
}

struct symbol_tables {
    uint64_t symbols, names, hash, gnu_hash;
};

static uint64_t find_dynamic_section(const struct sigwalk_module *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    if (!walk_copy(module->start, &header, sizeof header))
        return 0;
    for (uint64_t i = 0; i < header.e_phnum; i++) {
        uint64_t address = module->start + header.e_phoff + i * sizeof segment;
        if (walk_copy(address, &segment, sizeof segment) && segment.p_type == PT_DYNAMIC)
            return module->bias + segment.p_vaddr;
    }
    return 0;
}

static struct symbol_tables find_symbol_tables(const struct sigwalk_module *module)
{
    struct symbol_tables tables = {0};
    Elf64_Dyn entry;
    for (uint64_t at = find_dynamic_section(module);
         at && walk_copy(at, &entry, sizeof entry) && entry.d_tag != DT_NULL; at += sizeof entry) {
        /* glibc relocates these in place, except in the vDSO; musl never does. */
        uint64_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < module->start ? module->bias : 0);
        if (entry.d_tag == DT_SYMTAB)
            tables.symbols = address;
        else if (entry.d_tag == DT_STRTAB)
            tables.names = address;
        else if (entry.d_tag == DT_HASH)
            tables.hash = address;
        else if (entry.d_tag == DT_GNU_HASH)
            tables.gnu_hash = address;
    }
    return tables;
}

/* The last symbol ends the chain that starts highest. */
static uint32_t count_gnu_hashed(uint64_t table)
{
    struct {
        uint32_t bucket_count, first_symbol, bloom_words, bloom_shift;
    } header;
    if (!walk_copy(table, &header, sizeof header) || header.bucket_count > MAX_EXPORTS)
        return 0;
    uint64_t buckets = table + sizeof header + 8 * (uint64_t)header.bloom_words;
    uint64_t chains = buckets + 4 * (uint64_t)header.bucket_count;
    uint32_t last = 0, word = 0;
    for (uint64_t at = buckets; at < chains && walk_copy(at, &word, sizeof word); at += sizeof word)
        last = word > last ? word : last;
    while (last >= header.first_symbol && last < MAX_EXPORTS &&
           walk_copy(chains + 4 * (uint64_t)(last - header.first_symbol), &word, sizeof word) &&
           !(word & 1))
        last++;
    return last + 1;
}

static bool copy_name(uint64_t address, char name[MAX_NAME_SIZE])
{
    for (size_t used = 0, step; used < MAX_NAME_SIZE; used += step) {
        step = PAGE - (address + used) % PAGE;
        step = step < MAX_NAME_SIZE - used ? step : MAX_NAME_SIZE - used;
        if (!walk_copy(address + used, name + used, step))
            return false;
        if (memchr(name + used, '\0', step))
            return true;
    }
    return false;
}

void visit_exports(uint32_t module,
                   void (*visit)(void *data, uint64_t address, uint64_t size, const char *name),
                   void *data)
{
    if (!is_loaded(module))
        return;
    struct symbol_tables tables = find_symbol_tables(sigwalk_module_get(module));
    uint32_t count = 0;
    if (!tables.hash || !walk_copy(tables.hash + 4, &count, sizeof count))
        count = count_gnu_hashed(tables.gnu_hash);

    for (uint64_t i = 1; i < count && i < MAX_EXPORTS; i++) {
        Elf64_Sym symbol;
        char name[MAX_NAME_SIZE];
        if (!walk_copy(tables.symbols + i * sizeof symbol, &symbol, sizeof symbol))
            return;
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
            !copy_name(tables.names + symbol.st_name, name))
            continue;
        /* Another library may have taken the address while this was read. */
        if (!is_loaded(module))
            return;
        visit(data, symbol.st_value, symbol.st_size, name);
    }
}
