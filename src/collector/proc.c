#include "collector/proc.h"

#include "os/handler/kernel.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *read_proc(pid_t pid, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    g_autofree char *name = g_strdup_vprintf(name_format, arguments);
    va_end(arguments);
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

const char *status_value(const char *status, const char *name)
{
    g_autofree char *start = g_strdup_printf("\n%s:\t", name);
    const char *line = status ? strstr(status, start) : NULL;
    return line ? line + strlen(start) : "";
}

/* A process's own maps are empty once its main thread has gone, but its other threads' are not. */
static char *read_maps(pid_t pid)
{
    char *maps = read_proc(pid, "maps");
    if (!maps || *maps)
        return maps;
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    for (const char *tid; maps && !*maps && threads && (tid = g_dir_read_name(threads));) {
        g_free(maps);
        maps = read_proc(pid, "task/%s/maps", tid);
    }
    return maps;
}

struct map_line {
    uint64_t start, end, offset, inode;
    const char *path;
};

/* Ends the line where it stands, and moves `text` on to the next. */
static bool next_map(char **text, struct map_line *map)
{
    char *line = *text ? strsep(text, "\n") : NULL;
    int path_at = 0;
    if (!line || sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n",
                        &map->start, &map->end, &map->offset, &map->inode, &path_at) != 4)
        return false;
    map->path = line + path_at;
    return true;
}

struct mapped_file find_mapped_file(pid_t pid, uint64_t start, uint64_t end)
{
    g_autofree char *maps = pid ? read_maps(pid) : NULL;
    struct map_line map;
    for (char *rest = maps; next_map(&rest, &map) && map.start < end;)
        if (start < map.end && map.path[0] == '/' && !g_str_has_prefix(map.path, "/anon_hugepage"))
            return (struct mapped_file){g_strdup(map.path), map.start, map.end, map.inode};
    return (struct mapped_file){0};
}

/* The first channel follows the header in the file, so the kernel may show the two as one. */
static bool maps_channel(char *maps, const struct arena *arena, uint32_t index)
{
    struct map_line map;
    while (next_map(&maps, &map))
        if (map.inode == arena->address.inode && g_str_has_prefix(map.path, "/memfd:sigwalk") &&
            map.offset + (map.end - map.start) == channel_offset(index + 1))
            return true;
    return false;
}

static pid_t search_other_namespaces(const struct arena *arena, uint32_t index)
{
    g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
    struct stat ours = {0}, its;
    stat("/proc/self/ns/pid", &ours);
    for (const char *name; all && (name = g_dir_read_name(all));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        g_autofree char *name_space = g_strdup_printf("/proc/%d/ns/pid", pid);
        if (pid <= 0 || stat(name_space, &its) != 0 || its.st_ino == ours.st_ino)
            continue;
        g_autofree char *maps = read_maps(pid);
        if (maps_channel(maps, arena, index))
            return pid;
    }
    return 0;
}

bool is_seen_to_own_channel(pid_t pid, const struct arena *arena, uint32_t index)
{
    g_autofree char *maps = pid != getpid() ? read_maps(pid) : NULL;
    return maps_channel(maps, arena, index);
}

pid_t find_channel_owner(const struct arena *arena, uint32_t index, pid_t own_pid)
{
    /* A process with no /proc cannot tell its namespace, and may be in ours after all. */
    return is_seen_to_own_channel(own_pid, arena, index) ? own_pid
                                                         : search_other_namespaces(arena, index);
}

bool still_owns_channel(pid_t pid, const struct arena *arena, uint32_t index)
{
    g_autofree char *maps = read_maps(pid);
    if (maps)
        return maps_channel(maps, arena, index);
    g_autofree char *status = read_proc(pid, "status");
    return status && *status_value(status, "State") != 'Z';
}

bool read_process_clock(pid_t pid, uint64_t *cpu_ns)
{
    clockid_t clock;
    struct timespec now;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &now) != 0)
        return false;
    *cpu_ns = nanoseconds_of(now);
    return true;
}

pid_t parent_of(pid_t pid)
{
    g_autofree char *status = read_proc(pid, "status");
    return (pid_t)strtol(status_value(status, "PPid"), NULL, 10);
}

bool is_descendant_of(pid_t pid, pid_t ancestor)
{
    enum { MOST_ANCESTORS = 4096 };
    for (int i = 0; i < MOST_ANCESTORS && pid > 0; i++)
        if ((pid = parent_of(pid)) == ancestor)
            return true;
    return false;
}
