/* Finds another process's modules in its maps. Its loader's own list would miss a static program,
 * and could lie. */
#include "os/handler/kernel.h"
#include "outside/proc_files.h"
#include "outside/process.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How old maps may be when they say that an address is in no file. */
#define MAPS_LIFE_NS (100 * NS_PER_MS)

/* Reading them gets at most one part in so many of a CPU. A JVM's run to thousands of lines. */
enum { MAPS_SHARE = 20 };

static void read_maps(struct sigwalk_process *process, uint64_t least_age_ns)
{
    uint64_t now_ns = read_clock(CLOCK_MONOTONIC);
    if (process->maps_round == process->pages.round || now_ns - process->maps_ns < least_age_ns)
        return;
    uint64_t cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    char *text = proc_slurp(process_open_file(process, "maps", O_RDONLY), NULL);
    process->maps_round = process->pages.round;
    process->maps_ns = now_ns;
    /* The last maps of a process that has ended still serve its last samples. */
    if (text && *text && pages_exist(&process->pages)) {
        maps_parse(&process->maps, text);
        process->has_new_maps = true;
    } else {
        free(text);
    }
    process->maps_cost_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
}

const struct mapped_range *process_find_range(struct sigwalk_process *process, uint64_t address)
{
    uint64_t paced_ns = MAPS_SHARE * process->maps_cost_ns;
    read_maps(process,
              maps_find(&process->maps, address) ? most_of(paced_ns, MAPS_LIFE_NS) : paced_ns / 4);
    return maps_find(&process->maps, address);
}

static const struct mapped_range *file_around(const struct maps *maps, uint64_t address)
{
    const struct mapped_range *range = maps_find(maps, address);
    return range ? maps_file_start(maps, range) : NULL;
}

static bool is_elf(struct sigwalk_process *process, const struct mapped_range *first)
{
    char magic[SELFMAG];
    return first && pages_read(&process->pages, first->start, magic, sizeof magic) &&
           memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static enum module_role role_of(const struct sigwalk_process *process,
                                const struct mapped_range *first)
{
    if (first == file_around(&process->maps, process_auxiliary(process, AT_ENTRY)))
        return MODULE_PROGRAM;
    if (first->start == process_auxiliary(process, AT_BASE))
        return MODULE_LOADER;
    return first->path[0] == '[' ? MODULE_PERMANENT : MODULE_UNLOADABLE;
}

static bool find_file(void *data, uint64_t address, struct loaded_file *file)
{
    struct sigwalk_process *process = data;
    const struct mapped_range *range = process_find_range(process, address);
    if (range && range->path[0] == '/') {
        /* Another library may have taken its place, and would be given its path. */
        read_maps(process, 0);
    }
    const struct mapped_range *first = file_around(&process->maps, address);
    if (!is_elf(process, first))
        return false;
    *file = (struct loaded_file){
        .header = first->start, .path = (uintptr_t)first->path, .role = role_of(process, first)};
    return true;
}

/* The process can put anything at a path, and merely opening a device has effects. */
static int reopen_if_regular(int place)
{
    struct stat status;
    if (place < 0)
        return -1;
    int fd = fstat(place, &status) == 0 && S_ISREG(status.st_mode)
                 ? proc_open(AT_FDCWD, "/proc/self/fd/%d", place)
                 : -1;
    close(place);
    return fd;
}

/* Only root may follow a link in map_files. A path is from the process's root if it has its own
 * mounts, and from ours if it has only called chroot. */
static long open_file(void *data, const struct loaded_file *file)
{
    struct sigwalk_process *process = data;
    const struct mapped_range *first = maps_find(&process->maps, file->header);
    char name[PATH_MAX + 8];
    if (file->role == MODULE_PROGRAM)
        return reopen_if_regular(process_open_file(process, "exe", O_PATH));
    if (!first || first->path[0] != '/')
        return -1;
    snprintf(name, sizeof name, "map_files/%llx-%llx", (unsigned long long)first->start,
             (unsigned long long)first->end);
    int place = openat(process->folder, name, O_PATH | O_CLOEXEC);
    snprintf(name, sizeof name, "root%s", first->path);
    if (place < 0)
        place = process_open_file(process, name, O_PATH);
    return reopen_if_regular(place < 0 ? open(first->path, O_PATH | O_CLOEXEC) : place);
}

static bool read_memory(void *process, uint64_t address, void *buffer, size_t size)
{
    return pages_read(&((struct sigwalk_process *)process)->pages, address, buffer, size);
}

void process_describe(struct sigwalk_process *process)
{
    process->description =
        (struct walk_process){.memory = {sizeof process->description.memory, read_memory, process},
                              .find_file = find_file,
                              .open_file = open_file};
}

static bool is_read_only(void *process, uint64_t address)
{
    const struct mapped_range *range =
        maps_find(&((struct sigwalk_process *)process)->maps, address);
    return range && !range->is_writable;
}

void process_inspect(struct sigwalk_process *process)
{
    pages_forget(&process->pages);
    if (!process->maps.count)
        read_maps(process, 0);
    if (!process->has_new_maps)
        return;
    /* So that the maps stay as they are during the loop. */
    process->maps_round = process->pages.round;
    for (size_t i = 0; i < process->maps.count; i++) {
        const struct mapped_range *range = &process->maps.ranges[i];
        if (range->is_code && range->path[0])
            walk_inspect_process(&process->description, range->start, is_read_only);
    }
    process->has_new_maps = false;
}
