#include "cli/trace_native.h"

#include "cli/launch.h"
#include "cpu_step.h"
#include "profile/symbols/lookup.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The program, then each library that the loader would give it. */
static GPtrArray *files_of(const char *program)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(free);
    char *path = realpath(program, NULL);
    g_autofree char *listing = NULL;
    if (!path)
        return files;
    g_ptr_array_add(files, path);
    g_spawn_sync(NULL, (char *[]){"ldd", path, NULL}, NULL,
                 G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing, NULL, NULL,
                 NULL);
    g_autoptr(GRegex) line = g_regex_new("^\\s*(?:.* => )?(.*/.*) \\(0x[0-9a-f]+\\)$",
                                         G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(line, listing ? listing : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *library = g_match_info_fetch(match, 1);
        if ((path = realpath(library, NULL)))
            g_ptr_array_add(files, path);
    }
    return files;
}

/* The colon that ends FILE, as opposed to those in ns::name, or NULL. */
static char *end_of_file_part(const char *root)
{
    for (char *colon = strchr(root, ':'); colon; colon = strchr(colon + 2, ':'))
        if (colon[1] != ':')
            return memchr(root, '[', (size_t)(colon - root)) ? NULL : colon; /* [abi:cxx11] */
    return NULL;
}

bool root_names_file(const char *root)
{
    return end_of_file_part(root);
}

/* Keeps the one file that `name` means: a path, or the start of a linked file's name. */
static bool choose_file(GPtrArray *files, const char *name)
{
    char *path = realpath(name, NULL);
    for (guint i = 0; i < files->len && !path; i++)
        if (*name && g_str_has_prefix(strrchr(files->pdata[i], '/') + 1, name))
            path = g_ptr_array_steal_index(files, i);
    if (!path) {
        complain("--root names the file '%s', which does not exist", name);
        return false;
    }
    g_ptr_array_set_size(files, 0);
    g_ptr_array_add(files, path);
    return true;
}

static void complain_not_found(struct lookup *lookup, const GPtrArray *files)
{
    g_autofree char *nearest = lookup_nearest(lookup);
    complain("no function '%s' in %s%s%s%s", lookup->wanted, (const char *)files->pdata[0],
             files->len > 1 ? " or its libraries" : "", nearest ? "; the nearest are " : "",
             nearest ? nearest : "");
    complain("for a library that is opened later, or another process, give --root FILE:FUNCTION");
}

static void complain_ambiguous(const char *wanted, const GArray *all)
{
    complain("'%s' is ambiguous; give one of these as --root:", wanted);
    for (guint i = 0; i < all->len; i++) {
        const struct found_function *found = &g_array_index(all, struct found_function, i);
        complain("  %s:0x%" PRIx64 "  (%s)", found->path, found->address, found->symbol);
    }
}

/* Whether the address is that of an IFUNC's resolver, as strlen's is. */
static bool is_resolver(const char *path, uint64_t address)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool found = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB))
            for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
                found |=
                    symbol.st_value == address && GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
    }
    elf_end(elf);
    close(fd);
    return found;
}

static bool set_root(struct options *options, const char *path, uint64_t address)
{
    if ((size_t)g_snprintf(options->root, sizeof options->root, "%s:0x%" PRIx64 "%s", path, address,
                           is_resolver(path, address) ? "*" : "") < sizeof options->root)
        return true;
    complain("the path of the root's file is too long");
    return false;
}

bool set_method_of_any_class(struct options *options)
{
    g_autofree char *pattern = g_strconcat("*.", options->root, NULL);
    if (g_strlcpy(options->root, pattern, sizeof options->root) < sizeof options->root)
        return true;
    complain("the root's name is too long");
    return false;
}

static bool resolve_name(const char *name, const GPtrArray *files, struct options *options)
{
    struct lookup *lookup = lookup_new(name);
    bool resolved = false;
    /* As for the loader, the first file to define a name wins. */
    for (guint i = 0; i < files->len && !lookup->found->len; i++)
        lookup_in_file(lookup, files->pdata[i]);
    const GArray *all = lookup->found->len ? lookup->found : lookup->endings;
    const struct found_function *found = (const void *)all->data;
    if (all->len == 0 && g_str_has_suffix(files->pdata[0], "/java"))
        resolved = set_method_of_any_class(options);
    else if (all->len == 0)
        complain_not_found(lookup, files);
    else if (all->len > 1)
        complain_ambiguous(name, all);
    else
        resolved = set_root(options, found->path, found->address);
    lookup_free(lookup);
    return resolved;
}

bool resolve_native_root(const char *program, struct options *options)
{
    if (!cpu_can_step()) {
        complain("the native trace is unsupported on this CPU: it needs x86-64");
        return false;
    }
    g_autofree char *path = program ? find_program(program) : NULL;
    if (!path)
        return true; /* launching it will say what is wrong */
    g_autoptr(GPtrArray) files = files_of(path);
    g_autofree char *root = g_strdup(options->root);
    char *colon = end_of_file_part(root), *end;
    if (colon)
        *colon = '\0';
    if (colon && !choose_file(files, root))
        return false;
    const char *name = colon ? colon + 1 : root;
    uint64_t address = strtoull(name, &end, 16);
    if (address && !*end && g_ascii_strncasecmp(name, "0x", 2) == 0)
        return set_root(options, files->pdata[0], address);
    return resolve_name(name, files, options);
}
