/* Finding the right file, and reading its symbols. */
#include "profile/symbols/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_BUILD_ID = 64 };

char *spell_build_id(const uint8_t *bytes, size_t size)
{
    GString *hex = g_string_new("");
    for (size_t i = 0; i < MIN(size, LONGEST_BUILD_ID); i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, false);
}

/* Takes `fd`. */
static struct binary *load(const char *path, int fd, debug_fetcher *fetch)
{
    struct binary *binary = g_new0(struct binary, 1);
    g_autofree char *folders = debug_folders();
    binary->debug_path = g_strconcat(":.debug:", folders, NULL);
    binary->callbacks =
        (Dwfl_Callbacks){.find_debuginfo = find_debug_file, .debuginfo_path = &binary->debug_path};
    binary->session = dwfl_begin(&binary->callbacks);
    binary->module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
    if (!binary->module)
        close(fd);
    dwfl_report_end(binary->session, NULL, NULL);
    binary->fetch = fetch;
    void **user_data;
    if (dwfl_module_info(binary->module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL))
        *user_data = binary;

    GElf_Ehdr header;
    binary->elf = binary->module ? dwfl_module_getelf(binary->module, &(GElf_Addr){0}) : NULL;
    if (gelf_getehdr(binary->elf, &header) && header.e_type != ET_REL) {
        binary->machine = header.e_machine;
        return binary;
    }
    binary_close(binary);
    return NULL;
}

static bool is_same_file(const struct binary *binary, const struct stat *status,
                         const struct file_identity *identity)
{
    if (!identity->build_id)
        return true;
    const uint8_t *bytes = NULL;
    int size = dwfl_module_build_id(binary->module, &bytes, &(GElf_Addr){0});
    g_autofree char *build_id = spell_build_id(bytes, (size_t)MAX(size, 0));
    if (*identity->build_id)
        return strcmp(build_id, identity->build_id) == 0;
    uint64_t modified_ns =
        (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
    return (uint64_t)status->st_size == identity->size && modified_ns == identity->modified_ns;
}

static struct binary *open_file(const char *path, const struct file_identity *identity,
                                const char **problem)
{
    struct stat status;
    errno = 0;
    /* A capture can name anything, and merely opening a device or a pipe has effects. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        *problem = errno == EACCES ? "cannot be read" : "is missing";
        return NULL;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct binary *binary = fd < 0 ? NULL : load(path, fd, identity->fetch);
    *problem = fd < 0 ? "cannot be read" : "is not an ELF program or library";
    if (binary && !is_same_file(binary, &status, identity)) {
        *problem = "has changed since it was profiled";
        g_clear_pointer(&binary, binary_close);
    }
    return binary;
}

/* The vDSO has no file, but on the same kernel this process has the same one. */
static struct binary *open_own_vdso(const struct file_identity *identity)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    if (write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) < 0) {
        close(fd);
        return NULL;
    }
    struct binary *binary = load(identity->path, fd, NULL);
    if (binary && !is_same_file(binary, &(struct stat){0}, identity))
        g_clear_pointer(&binary, binary_close);
    return binary;
}

static struct binary *open_by_build_id(const struct file_identity *identity)
{
    g_autofree char *joined = debug_folders();
    g_auto(GStrv) folders = g_strsplit(joined, ":", 0);
    struct binary *binary = identity->path[0] == '/' ? NULL : open_own_vdso(identity);
    for (char **folder = folders; *folder && !binary; folder++) {
        g_autofree char *path = g_strdup_printf("%s/.build-id/%.2s/%s.debug", *folder,
                                                identity->build_id, identity->build_id + 2);
        binary = open_file(path, identity, &(const char *){NULL});
    }
    g_autofree char *fetched =
        !binary && identity->fetch ? identity->fetch(identity->path, identity->build_id) : NULL;
    return fetched ? open_file(fetched, identity, &(const char *){NULL}) : binary;
}

static spare_file_opener *open_spare;

void binary_find_spares_with(spare_file_opener *opener)
{
    open_spare = opener;
}

static struct binary *open_spare_file(const struct file_identity *identity)
{
    struct binary *binary = NULL;
    struct stat status;
    int fd;
    for (size_t i = 0; open_spare && !binary && (fd = open_spare(identity->path, i)) >= 0; i++) {
        fstat(fd, &status);
        binary = load(identity->path, fd, identity->fetch);
        if (binary && !is_same_file(binary, &status, identity))
            g_clear_pointer(&binary, binary_close);
    }
    return binary;
}

struct binary *binary_open(const struct file_identity *identity, const char **problem)
{
    struct binary *binary = open_file(identity->path, identity, problem);
    if (!binary)
        binary = open_spare_file(identity);
    const char *root = g_getenv("SIGWALK_SYSROOT");
    if (!binary && root) {
        g_autofree char *path = g_build_filename(root, identity->path, NULL);
        binary = open_file(path, identity, &(const char *){NULL});
    }
    if (!binary && identity->build_id && *identity->build_id)
        binary = open_by_build_id(identity);
    return binary;
}

void binary_close(struct binary *binary)
{
    g_clear_pointer(&binary->symbols, symbol_table_free);
    g_clear_pointer(&binary->variables, symbol_table_free);
    dwfl_end(binary->session);
    g_free(binary->debug_path);
    g_free(binary);
}

static bool is_code(const GElf_Sym *symbol, const char *name, Elf *elf, GElf_Word section)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if (!name || !*name || section == SHN_UNDEF)
        return false;
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
        return true;
    /* Assembly often leaves out .type. Local labels without a size are inside functions. */
    GElf_Shdr header;
    return type == STT_NOTYPE && (symbol->st_size || GELF_ST_BIND(symbol->st_info) != STB_LOCAL) &&
           gelf_getshdr(elf_getscn(elf, section), &header) && header.sh_flags & SHF_EXECINSTR &&
           symbol->st_value < header.sh_addr + header.sh_size;
}

static struct symbol_table *read_symbols(struct binary *binary, bool wants_code)
{
    struct symbol_table *table = symbol_table_new();
    for (int i = 1, count = dwfl_module_getsymtab(binary->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        Elf *elf;
        const char *name =
            dwfl_module_getsym_info(binary->module, i, &symbol, &address, &section, &elf, NULL);
        if (name && (wants_code ? is_code(&symbol, name, elf, section)
                                : GELF_ST_TYPE(symbol.st_info) == STT_OBJECT))
            symbol_table_add(table, (struct symbol){address, symbol.st_size, name,
                                                    GELF_ST_BIND(symbol.st_info) != STB_LOCAL,
                                                    GELF_ST_BIND(symbol.st_info) == STB_WEAK, 0});
    }
    return table;
}

struct symbol_table *binary_symbols(struct binary *binary)
{
    if (!binary->symbols)
        binary->symbols = read_symbols(binary, true);
    return binary->symbols;
}

struct symbol_table *binary_variables(struct binary *binary)
{
    if (!binary->variables)
        binary->variables = read_symbols(binary, false);
    return binary->variables;
}

Dwarf *binary_dwarf(struct binary *binary, uint64_t *bias)
{
    return dwfl_module_getdwarf(binary->module, bias);
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *size)
{
    size_t file_size;
    const uint8_t *file = (const uint8_t *)elf_rawfile(binary->elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(binary->elf, i, &segment); i++) {
        uint64_t into = address - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || into >= segment.p_filesz || segment.p_offset > file_size ||
            segment.p_filesz > file_size - segment.p_offset)
            continue;
        *size = segment.p_filesz - into;
        return file + segment.p_offset + into;
    }
    return NULL;
}

GString *parse_build_id(const char *hex)
{
    GString *bytes = g_string_new("");
    for (; g_ascii_isxdigit(hex[0]) && g_ascii_isxdigit(hex[1]); hex += 2)
        g_string_append_c(bytes,
                          (char)(g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1])));
    return bytes;
}
