/* Finds a binary's separate debug file. libdw's own search ends by asking debuginfod servers, for
 * minutes and in silence, whenever DEBUGINFOD_URLS is set; some distributions always set it. */
#include "profile/symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

char *debug_folders(void)
{
    const char *own = g_getenv("SIGWALK_DEBUG_DIRS");
    return g_strconcat(own ? own : "", own ? ":" : "", "/usr/lib/debug", NULL);
}

struct wanted {
    const void *build_id;
    size_t build_id_size; /* if 0, the checksum decides */
    uint32_t checksum;
};

static bool is_wanted(int fd, const struct wanted *wanted)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const void *bytes = NULL;
    size_t size;
    bool matches;
    if (wanted->build_id_size) {
        matches = elf && dwelf_elf_gnu_build_id(elf, &bytes) == (ssize_t)wanted->build_id_size &&
                  memcmp(bytes, wanted->build_id, wanted->build_id_size) == 0;
    } else {
        bytes = elf_rawfile(elf, &size);
        matches = bytes && crc32_z(0, bytes, size) == wanted->checksum;
    }
    elf_end(elf);
    return matches;
}

static int open_if_wanted(const char *path, const struct wanted *wanted, char **found)
{
    int fd = path && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    if (fd >= 0 && is_wanted(fd, wanted)) {
        *found = strdup(path);
        return fd;
    }
    if (fd >= 0)
        close(fd);
    return -1;
}

/* Tries beside the file, in .debug there, and under each debug folder with less and less of the
 * file's own folder, as libdw does. */
static int open_linked(const char *file, const char *link, const struct wanted *wanted,
                       char **found)
{
    g_autofree char *folder = g_path_get_dirname(file), *name = g_path_get_basename(link);
    g_autofree char *joined = debug_folders();
    g_auto(GStrv) roots = g_strsplit(joined, ":", 0);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_build_filename(*link == '/' ? "/" : folder, link, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, ".debug", name, NULL));
    for (char **root = roots; *root; root++) {
        for (const char *rest = folder; rest; rest = strchr(rest + 1, '/'))
            g_ptr_array_add(paths, g_build_filename(*root, rest, name, NULL));
        g_ptr_array_add(paths, g_build_filename(*root, name, NULL));
        g_ptr_array_add(paths, g_build_filename(*root, ".dwz", name, NULL));
    }
    int fd = -1;
    for (size_t i = 0; i < paths->len && fd < 0; i++)
        if (strcmp(paths->pdata[i], file) != 0)
            fd = open_if_wanted(paths->pdata[i], wanted, found);
    return fd;
}

/* libdw asks a second time, for the file that dwz made to hold what several debug files share. */
static struct wanted what_is_wanted(Dwfl_Module *module, uint32_t checksum)
{
    struct wanted wanted = {.checksum = checksum};
    Dwarf_Addr bias;
    dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
    ssize_t size =
        bias == (Dwarf_Addr)-1
            ? dwfl_module_build_id(module, (const uint8_t **)&wanted.build_id, &(GElf_Addr){0})
            : dwelf_dwarf_gnu_debugaltlink(dwfl_module_getdwarf(module, &bias),
                                           &(const char *){NULL}, &wanted.build_id);
    wanted.build_id_size = (size_t)MAX(size, 0);
    return wanted;
}

int find_debug_file(Dwfl_Module *module, void **binary, const char *name, Dwarf_Addr base,
                    const char *file, const char *link, GElf_Word checksum, char **found)
{
    int fd = dwfl_build_id_find_debuginfo(module, binary, name, base, file, link, checksum, found);
    if (fd >= 0)
        return fd;
    struct wanted wanted = what_is_wanted(module, checksum);
    g_autofree char *real = file ? realpath(file, NULL) : NULL;
    const char *places[] = {file, g_strcmp0(file, real) != 0 ? real : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(places) && fd < 0; i++) {
        g_autofree char *own_name = places[i] ? g_path_get_basename(places[i]) : NULL;
        g_autofree char *usual_link = g_strconcat(own_name, ".debug", NULL);
        if (places[i])
            fd = open_linked(places[i], link ? link : usual_link, &wanted, found);
    }
    debug_fetcher *fetch = ((const struct binary *)*binary)->fetch;
    if (fd >= 0 || !fetch || !wanted.build_id_size)
        return fd;
    g_autofree char *build_id = spell_build_id(wanted.build_id, wanted.build_id_size);
    g_autofree char *fetched = fetch(name, build_id);
    return open_if_wanted(fetched, &wanted, found);
}

static bool has_zstd_sections(Elf *elf)
{
    enum { COMPRESSED_BY_ZSTD = 2 };
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Chdr header;
        if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_BY_ZSTD &&
            elf_compress(section, 0, 0) < 0)
            return true;
    }
    return false;
}

const char *binary_unread_zstd(struct binary *binary)
{
    const char *own = NULL, *debug = NULL;
    dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, &own, &debug);
    if (has_zstd_sections(binary->elf))
        return own;
    int fd = debug ? open(debug, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool has_zstd = has_zstd_sections(elf);
    elf_end(elf);
    close(fd);
    return has_zstd ? debug : NULL;
}
