#include "os/program.h"

#include "os/handler/kernel.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_INTERPRETERS = 4, MOST_SEGMENTS = 64, MOST_DYNAMIC_BYTES = 4096 };

/* The linker's name for the header of the file that holds this code. */
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

const char *obstacle_text(enum preload_obstacle obstacle)
{
    static const char *const texts[OBSTACLE_COUNT] = {
        [OBSTACLE_STATIC] = "is statically linked",
        [OBSTACLE_SETUID] = "is setuid",
        [OBSTACLE_SETGID] = "is setgid",
        [OBSTACLE_CAPABILITIES] = "has file capabilities, like a setuid program",
        [OBSTACLE_NOT_IN_ENVIRONMENT] = "was started without LD_PRELOAD in its environment",
        [OBSTACLE_32_BIT] = "is a 32-bit program",
        [OBSTACLE_OTHER_CPU] = "is for another CPU",
        [OBSTACLE_OTHER_LIBC] = "uses another C library than the agent does",
        [OBSTACLE_AGENT_UNREADABLE] = "may not read the agent, or has another root folder",
        [OBSTACLE_NO_LIBC] = "does not use the C library, like Go without cgo",
    };
    return obstacle < OBSTACLE_COUNT && texts[obstacle]
               ? texts[obstacle]
               : "failed to start, or is in a sandbox from which it cannot reach sigwalk";
}

void allow_tracing_by(int32_t pid)
{
    enum { SET_TRACER = 0x59616d61 };
    if (kernel_call(SYS_faccessat, AT_FDCWD, (long)"/proc/sys/kernel/yama", F_OK, 0) == 0)
        kernel_call(SYS_prctl, SET_TRACER, pid, 0, 0);
}

bool path_names_descriptor(const char *path)
{
    return strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static long read_at(long fd, void *buffer, size_t size, uint64_t offset)
{
    return kernel_call(SYS_pread64, fd, (long)buffer, (long)size, (long)offset);
}

static bool find_status(int folder, const char *path, struct stat *status)
{
    return kernel_call(SYS_newfstatat, folder, (long)path, (long)status, AT_EMPTY_PATH) == 0;
}

/* glibc's loader and musl's both give a program libc only if it asks for some library. */
static bool needs_a_library(long fd, const Elf64_Phdr *dynamic)
{
    Elf64_Dyn entries[16] = {0};
    long size;
    for (uint64_t at = 0; at < dynamic->p_filesz && at < MOST_DYNAMIC_BYTES; at += sizeof entries) {
        if ((size = read_at(fd, entries, sizeof entries, dynamic->p_offset + at)) <= 0)
            break;
        for (size_t i = 0; i < (size_t)size / sizeof *entries; i++)
            if (entries[i].d_tag == DT_NEEDED || entries[i].d_tag == DT_NULL)
                return entries[i].d_tag == DT_NEEDED;
    }
    return true;
}

static enum preload_obstacle inspect_elf(long fd, const Elf64_Ehdr *header, bool agent_uses_musl)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return OBSTACLE_32_BIT;
    if (header->e_machine != __ehdr_start.e_machine)
        return OBSTACLE_OTHER_CPU;
    char loader[INTERPRETER_LINE_SIZE] = "";
    Elf64_Phdr segment = {0}, dynamic = {0};
    for (size_t i = 0; i < header->e_phnum && i < MOST_SEGMENTS && !(*loader && dynamic.p_type);
         i++) {
        read_at(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment);
        if (segment.p_type == PT_INTERP)
            read_at(fd, loader, sizeof loader - 1, segment.p_offset);
        if (segment.p_type == PT_DYNAMIC)
            dynamic = segment;
    }
    if (!*loader)
        return OBSTACLE_STATIC;
    if ((strstr(base_name(loader), "musl") != NULL) != agent_uses_musl)
        return OBSTACLE_OTHER_LIBC;
    return needs_a_library(fd, &dynamic) ? OBSTACLE_NONE : OBSTACLE_NO_LIBC;
}

static enum preload_obstacle inspect_rights(long fd, const struct stat *status)
{
    if (status->st_mode & S_ISUID && status->st_uid != getuid())
        return OBSTACLE_SETUID;
    if (status->st_mode & S_ISGID && status->st_gid != getgid())
        return OBSTACLE_SETGID;
    if (getuid() != 0 && kernel_call(SYS_fgetxattr, fd, (long)"security.capability", 0, 0) > 0)
        return OBSTACLE_CAPABILITIES;
    return OBSTACLE_NONE;
}

/* For a script, it sets `next` and returns OBSTACLE_NONE. */
static enum preload_obstacle inspect_file(int folder, const char *path, bool agent_uses_musl,
                                          char next[INTERPRETER_LINE_SIZE])
{
    struct stat status = {0};
    if (!find_status(folder, path, &status) || !S_ISREG(status.st_mode))
        return OBSTACLE_NO_FILE;
    long fd = *path ? kernel_call(SYS_openat, folder, (long)path, O_RDONLY | O_CLOEXEC, 0) : folder;
    union {
        Elf64_Ehdr header;
        char line[INTERPRETER_LINE_SIZE];
    } start = {.line = ""};
    read_at(fd, start.line, sizeof start.line - 1, 0);

    enum preload_obstacle obstacle = OBSTACLE_NONE;
    if (memcmp(start.line, "#!", 2) == 0) {
        const char *name = start.line + 2 + strspn(start.line + 2, " \t");
        size_t length = strcspn(name, " \t\r\n");
        ((char *)memcpy(next, name, length))[length] = '\0';
    } else if (memcmp(start.line, ELFMAG, SELFMAG) == 0) {
        obstacle = inspect_elf(fd, &start.header, agent_uses_musl);
    }
    if (obstacle == OBSTACLE_NONE && !*next)
        obstacle = inspect_rights(fd, &status);
    if (*path && fd >= 0)
        kernel_call(SYS_close, fd, 0, 0, 0);
    return obstacle;
}

enum preload_obstacle inspect_program(int folder, const char *path, bool agent_uses_musl,
                                      char interpreter[INTERPRETER_LINE_SIZE])
{
    interpreter[0] = '\0';
    for (int i = 0; i <= MOST_INTERPRETERS; i++) {
        char next[INTERPRETER_LINE_SIZE] = "";
        enum preload_obstacle obstacle = inspect_file(folder, path, agent_uses_musl, next);
        /* The loader has no loader of its own, but run as a program it does preload. */
        if (obstacle == OBSTACLE_STATIC && strncmp(base_name(path), "ld", 2) == 0 &&
            strstr(base_name(path), ".so"))
            return OBSTACLE_NONE;
        if (!*next)
            return obstacle;
        path = memcpy(interpreter, next, sizeof next);
        folder = AT_FDCWD;
    }
    return OBSTACLE_NO_FILE;
}

const char *search_path(const char *name, char found[PATH_MAX])
{
    if (strchr(name, '/'))
        return name;
    const char *folder = getenv("PATH");
    size_t name_size = strlen(name) + 1;
    for (folder = folder ? folder : "/bin:/usr/bin";; folder++) {
        size_t length = strcspn(folder, ":");
        struct stat status = {0};
        if (length + 1 + name_size <= PATH_MAX) {
            memcpy(found, folder, length);
            found[length] = '/';
            memcpy(found + length + (length > 0), name, name_size);
            if (find_status(AT_FDCWD, found, &status) && S_ISREG(status.st_mode) &&
                kernel_call(SYS_faccessat, AT_FDCWD, (long)found, X_OK, 0) == 0)
                return found;
        }
        if (!*(folder += length))
            return NULL;
    }
}
