#include "check/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The linker's name for this program's own ELF header. */
extern const ElfW(Ehdr) __ehdr_start;

const char *binary_section_name(const struct binary *binary, const GElf_Shdr *header)
{
    size_t names;
    const char *name = NULL;
    if (elf_getshdrstrndx(binary->elf, &names) == 0)
        name = elf_strptr(binary->elf, names, header->sh_name);
    return name ? name : "";
}

bool binary_find_section(const struct binary *binary, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
        if (gelf_getshdr(section, header) && strcmp(binary_section_name(binary, header), name) == 0)
            return true;
    return false;
}

bool binary_find_segment(const struct binary *binary, uint32_t type, uint64_t address,
                         GElf_Phdr *header)
{
    for (int i = 0; gelf_getphdr(binary->elf, i, header); i++)
        if (header->p_type == type &&
            (type != PT_LOAD || address - header->p_vaddr < header->p_filesz))
            return true;
    return false;
}

static bool is_cut_short(const struct binary *binary, const GElf_Ehdr *file, uint64_t size)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++)
        if (header.p_type == PT_LOAD && header.p_filesz &&
            (header.p_offset > size || header.p_filesz > size - header.p_offset))
            return true;
    return file->e_shoff > size || file->e_shnum * sizeof(Elf64_Shdr) > size - file->e_shoff;
}

static const char *judge_contents(const struct binary *binary, uint64_t size)
{
    GElf_Ehdr file;
    GElf_Shdr text;
    if (elf_kind(binary->elf) == ELF_K_AR)
        return "it is a static library; check the program that it is linked into";
    if (!gelf_getehdr(binary->elf, &file))
        return "it is not an ELF file; for a script, check its interpreter";
    if (file.e_ident[EI_CLASS] != ELFCLASS64 || file.e_machine != __ehdr_start.e_machine)
        return "it is built for another CPU";
    if (file.e_type != ET_EXEC && file.e_type != ET_DYN)
        return "it is neither a program nor a shared library";
    if (binary_find_section(binary, ".text", &text) && text.sh_type == SHT_NOBITS)
        return "it holds debug information only; check the file that it describes";
    if (is_cut_short(binary, &file, size))
        return "it is cut short";
    if (!elf_nextscn(binary->elf, NULL))
        return "it has no section headers, which libdwarf needs";
    return NULL;
}

const char *binary_open(struct binary *binary, const char *path)
{
    struct stat status;
    *binary = (struct binary){.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (binary->fd < 0 || fstat(binary->fd, &status) != 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? strerror(EISDIR) : "it is not a regular file";
    if (status.st_size == 0)
        return "it is empty";
    elf_version(EV_CURRENT);
    binary->elf = elf_begin(binary->fd, ELF_C_READ_MMAP, NULL);
    return binary->elf ? judge_contents(binary, (uint64_t)status.st_size) : elf_errmsg(-1);
}

void binary_close(struct binary *binary)
{
    elf_end(binary->elf);
    if (binary->fd >= 0)
        close(binary->fd);
}
