#include "cli/program.h"

#include "cli/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MOST_INTERPRETERS = 4 };

char *find_program(const char *name)
{
    char *path = g_find_program_in_path(name);
    if (!path)
        errno = strchr(name, '/') && access(name, F_OK) == 0 ? EACCES : ENOENT;
    return path;
}

static const char *fault_of_elf(Elf *elf)
{
    size_t count = 0;
    GElf_Phdr segment;
    if (elf_kind(elf) != ELF_K_ELF)
        return NULL;
    if (gelf_getclass(elf) != ELFCLASS64)
        return "is a 32-bit program";
    elf_getphdrnum(elf, &count);
    for (size_t i = 0; i < count; i++)
        if (gelf_getphdr(elf, (int)i, &segment) && segment.p_type == PT_INTERP)
            return NULL;
    return "is statically linked";
}

static const char *fault_of_file(const char *path, int fd)
{
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)))
        return status.st_mode & S_ISUID ? "is setuid" : "is setgid";
    if (getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities, like a setuid program";
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const char *fault = fault_of_elf(elf);
    elf_end(elf);
    return fault;
}

char *why_preload_fails(const char *path)
{
    char program[PATH_MAX];
    g_strlcpy(program, path, sizeof program);
    for (int i = 0; i < MOST_INTERPRETERS; i++) {
        char line[256] = "";
        int fd = open(program, O_RDONLY | O_CLOEXEC);
        bool is_script = pread(fd, line, sizeof line - 1, 0) > 2 && g_str_has_prefix(line, "#!");
        const char *fault = is_script ? NULL : fault_of_file(program, fd);
        close(fd);
        if (!is_script)
            return fault ? g_strdup_printf("%s %s", program, fault) : NULL;
        char *interpreter = g_strchug(line + 2);
        g_strlcpy(program, interpreter, strcspn(interpreter, " \t\r\n") + 1);
    }
    return NULL;
}
