/* libdw would inflate every debug section to get at this one. */
#include "profile/symbols/debug_frame.h"

#include "profile/symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static GBytes *section_in(Elf *elf)
{
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        bool is_gnu_style = g_strcmp0(name, ".zdebug_frame") == 0;
        if (!is_gnu_style && g_strcmp0(name, ".debug_frame") != 0)
            continue;
        if ((is_gnu_style && elf_compress_gnu(section, 0, 0) < 0) ||
            (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
            return NULL;
        const Elf_Data *data = elf_getdata(section, NULL);
        return data && data->d_buf ? g_bytes_new(data->d_buf, data->d_size) : NULL;
    }
    return NULL;
}

static GBytes *section_in_debug_file(struct binary *binary, const char *path)
{
    GElf_Word checksum = 0;
    char *found = NULL;
    const char *link = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
    void *data = binary;
    int fd = find_debug_file(binary->module, &data, path, 0, path, link, checksum, &found);
    free(found);
    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    GBytes *section = section_in(elf);
    elf_end(elf);
    close(fd);
    return section;
}

GBytes *read_debug_frame(const char *path, const uint8_t *build_id, size_t build_id_size)
{
    g_autofree char *hex = build_id_size ? spell_build_id(build_id, build_id_size) : NULL;
    struct binary *binary =
        binary_open(&(struct file_identity){.path = path, .build_id = hex}, &(const char *){NULL});
    if (!binary)
        return NULL;
    GBytes *section = section_in(binary->elf);
    if (!section)
        section = section_in_debug_file(binary, path);
    binary_close(binary);
    return section;
}
