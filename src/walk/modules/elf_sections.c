/* Finds sections. Their headers are not loaded, so they are read from the module's file. */
#include "walk/modules/modules.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

enum { MAX_SECTION_NAME = 64 };

static bool read_at(long fd, uint64_t offset, void *buffer, size_t size)
{
    return cpu_syscall(SYS_pread64, fd, (long)buffer, (long)size, (long)offset, 0, 0) == (long)size;
}

static bool find_section(long fd, const char *name, Elf64_Shdr *section)
{
    Elf64_Ehdr header = {0};
    Elf64_Shdr names = {0};
    char actual[MAX_SECTION_NAME];
    size_t name_size = strlen(name) + 1;
    if (name_size > sizeof actual || !read_at(fd, 0, &header, sizeof header) ||
        !read_at(fd, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++)
        if (read_at(fd, header.e_shoff + i * sizeof *section, section, sizeof *section) &&
            read_at(fd, names.sh_offset + section->sh_name, actual, name_size) &&
            !memcmp(actual, name, name_size))
            return true;
    return false;
}

/* Whether the file has, at `offset`, what memory has at `address`. */
static bool agrees(struct memory *memory, long fd, uint64_t offset, uint64_t address)
{
    uint8_t stored[sizeof(Elf64_Ehdr)], loaded[sizeof stored];
    return read_at(fd, offset, stored, sizeof stored) &&
           memory_read_process(memory, address, loaded, sizeof loaded) &&
           !memcmp(stored, loaded, sizeof stored);
}

static long open_file(const struct memory *memory, const struct loaded_file *file)
{
    const struct walk_process *process = memory->process;
    if (process && process->open_file)
        return process->open_file(process->memory.data, file);
    long path =
        file->role == MODULE_PROGRAM && !process ? (long)"/proc/self/exe" : (long)file->path;
    return cpu_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0, 0, 0);
}

uint64_t elf_stored_segments_place(const struct memory *memory, const struct loaded_file *file,
                                   const Elf64_Ehdr *header)
{
    long fd = open_file(memory, file);
    if (fd < 0)
        return 0;
    Elf64_Phdr segment = {0};
    uint64_t first = UINT64_MAX, place = 0, offset = header->e_phoff;
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (!read_at(fd, offset + i * sizeof segment, &segment, sizeof segment) ||
            segment.p_type != PT_LOAD)
            continue;
        if (first == UINT64_MAX)
            first = segment.p_vaddr - segment.p_vaddr % MEMORY_PAGE;
        if (offset - segment.p_offset < segment.p_filesz)
            place = segment.p_vaddr + (offset - segment.p_offset) - first;
    }
    cpu_syscall(SYS_close, fd, 0, 0, 0, 0, 0);
    return place;
}

static bool find_loaded_section(struct memory *memory, const struct module *module, long fd,
                                const char *name, Elf64_Shdr *section)
{
    return agrees(memory, fd, 0, module->file.header) && find_section(fd, name, section) &&
           section->sh_flags & SHF_ALLOC &&
           range_holds(module->info.start, module->info.end - module->info.start,
                       module->info.bias + section->sh_addr, section->sh_size);
}

bool elf_find_frames(struct memory *memory, struct module *module)
{
    long fd = open_file(memory, &module->file);
    if (fd < 0)
        return false;
    Elf64_Shdr section = {0};
    bool is_listed = find_loaded_section(memory, module, fd, ".eh_frame", &section);
    bool is_found =
        is_listed && (section.sh_size < sizeof(Elf64_Ehdr) ||
                      agrees(memory, fd, section.sh_offset, module->info.bias + section.sh_addr));
    if (is_found) {
        module->cfi_start = module->tables.frames = module->info.bias + section.sh_addr;
        module->cfi_size = section.sh_size;
        module->tables.frames_end = module->tables.frames + section.sh_size;
    }
    bool has_none = !is_listed && find_loaded_section(memory, module, fd, ".text", &section);
    cpu_syscall(SYS_close, fd, 0, 0, 0, 0, 0);
    return is_found || has_none;
}

/* A section's contents may have been relocated, so the build id tells whether the file has been
 * replaced. Linkers put it in the first segment, where offsets in the file and in memory agree. */
static bool has_same_build_id(const struct module *module, long fd)
{
    uint64_t build_id_prefix = 0;
    return !module->build_id_address || (read_at(fd, module->build_id_address - module->file.header,
                                                 &build_id_prefix, sizeof build_id_prefix) &&
                                         build_id_prefix == module->build_id_prefix);
}

bool elf_find_section(struct memory *memory, const struct module *module, const char *name,
                      uint64_t *address, uint64_t *size)
{
    long fd = open_file(memory, &module->file);
    if (fd < 0)
        return false;
    Elf64_Shdr section = {0};
    bool found =
        has_same_build_id(module, fd) && find_loaded_section(memory, module, fd, name, &section);
    cpu_syscall(SYS_close, fd, 0, 0, 0, 0, 0);
    *address = module->info.bias + section.sh_addr;
    *size = section.sh_size;
    return found;
}

long elf_open_section(struct memory *memory, const struct module *module, const char *name,
                      Elf64_Shdr *section)
{
    long fd = open_file(memory, &module->file);
    if (fd < 0 || (find_section(fd, name, section) && has_same_build_id(module, fd) &&
                   agrees(memory, fd, 0, module->file.header)))
        return fd;
    cpu_syscall(SYS_close, fd, 0, 0, 0, 0, 0);
    return -1;
}
