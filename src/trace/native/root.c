#include "trace/native/root.h"

#include "walk/walker.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The loader calls an empty function after each change, for debuggers to break on. */
static struct cpu_breakpoint on_root, on_loader;
static bool root_is_set, loader_is_set;
static const struct r_debug *loader;
static struct stat root_file;
static uint64_t root_address;
static bool is_resolver;

static int find_loader(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        if (program->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const Elf64_Dyn *item = (const void *)(program->dlpi_addr + program->dlpi_phdr[i].p_vaddr);
        for (; item->d_tag != DT_NULL; item++)
            if (item->d_tag == DT_DEBUG)
                loader = (const struct r_debug *)item->d_un.d_ptr;
    }
    return 1;
}

static const struct link_map *find_root_file(void)
{
    for (const struct link_map *map = loader->r_map; map; map = map->l_next) {
        struct stat file;
        if (stat(map == loader->r_map ? "/proc/self/exe" : map->l_name, &file) == 0 &&
            file.st_dev == root_file.st_dev && file.st_ino == root_file.st_ino)
            return map;
    }
    return NULL;
}

static int break_on_root(uint64_t pc)
{
    if (is_resolver && loader_is_set)
        return -ENOTSUP; /* a file that has just been opened is not yet relocated */
    if (is_resolver)
        pc = ((uint64_t(*)(void))pc)();
    uint64_t start = walk_function_start(pc);
    return start && start != pc ? -ENOEXEC : cpu_breakpoint_set(&on_root, pc);
}

int root_refresh(void)
{
    if (loader->r_state != RT_CONSISTENT)
        return 0;
    const struct link_map *map = find_root_file();
    int error = map && !root_is_set ? break_on_root(map->l_addr + root_address) : 0;
    root_is_set = map && !error;
    return error;
}

int root_watch(const char *name)
{
    char path[PATH_MAX];
    const char *colon = strrchr(name, ':');
    if (name[0] != '/' || !colon || !(root_address = strtoull(colon + 1, NULL, 16)))
        return -EINVAL;
    is_resolver = strchr(colon, '*');
    snprintf(path, sizeof path, "%.*s", (int)(colon - name), name);
    if (stat(path, &root_file) != 0)
        return -errno;
    dl_iterate_phdr(find_loader, NULL);
    if (!loader)
        return -ENOEXEC;
    int error = root_refresh();
    if (error || root_is_set)
        return error;
    error = cpu_breakpoint_set(&on_loader, loader->r_brk);
    loader_is_set = !error;
    return error;
}

void root_forget(void)
{
    if (root_is_set)
        cpu_breakpoint_clear(&on_root);
    if (loader_is_set)
        cpu_breakpoint_clear(&on_loader);
    root_is_set = loader_is_set = false;
}

const struct cpu_breakpoint *root_breakpoint_at(uint64_t pc)
{
    if (root_is_set && pc == on_root.pc)
        return &on_root;
    return loader_is_set && pc == on_loader.pc ? &on_loader : NULL;
}

/* Even once they are out: the trap may have been on its way. */
const struct cpu_breakpoint *root_breakpoint_hit(const siginfo_t *info, void *ucontext)
{
    if (cpu_breakpoint_was_hit(&on_root, info, ucontext))
        return &on_root;
    return cpu_breakpoint_was_hit(&on_loader, info, ucontext) ? &on_loader : NULL;
}

bool is_root_breakpoint(const struct cpu_breakpoint *breakpoint)
{
    return breakpoint == &on_root;
}
