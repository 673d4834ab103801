/* Asks the dynamic loader which file holds an address, without its lock. */
#include "walk/modules/modules.h"

#include <errno.h>
#include <link.h>
#include <sys/auxv.h>

enum { MAX_LOADED_FILES = 16384 };

/* struct dl_find_object and _dl_find_object, which came with glibc 2.35. */
struct found_object {
    uint64_t flags, start, end, link_map, eh_frame, reserved[7];
};

extern int find_object(uint64_t address, struct found_object *found) __asm__("_dl_find_object")
    __attribute__((weak, visibility("default")));

static uint64_t auxiliary_value(unsigned long type)
{
    int saved = errno;
    uint64_t value = getauxval(type);
    errno = saved;
    return value;
}

/* What never changes in a process. Any thread may fill it in, and all find the same. */
static struct {
    _Atomic uint64_t program, program_start, program_end, program_dynamic, vdso;
} fixed;

static bool find_fixed_addresses(struct memory *memory)
{
    if (fixed.program)
        return true;
    struct module program;
    struct loaded_file file = {auxiliary_value(AT_PHDR) & -(uint64_t)MEMORY_PAGE, 0,
                               MODULE_PROGRAM};
    if (!elf_describe(memory, &file, &program))
        return false;
    fixed.program_start = program.info.start;
    fixed.program_end = program.info.end;
    fixed.program_dynamic = program.dynamic;
    fixed.vdso = auxiliary_value(AT_SYSINFO_EHDR);
    fixed.program = file.header;
    return true;
}

static bool read_debug(struct memory *memory, struct r_debug *debug)
{
    uint64_t address = elf_dynamic_value(memory, fixed.program_dynamic, DT_DEBUG);
    return memory_read_process(memory, address, debug, sizeof *debug);
}

/* Files are listed in the order loaded, so all up to the loader's own came with the program. */
static enum module_role role_of(struct memory *memory, uint64_t link_map, uint64_t header)
{
    struct r_debug debug;
    struct link_map map;
    if (header == fixed.vdso)
        return MODULE_PERMANENT;
    if (!read_debug(memory, &debug))
        return MODULE_UNLOADABLE;
    if (header == debug.r_ldbase)
        return MODULE_LOADER;
    bool seen = false;
    uint64_t at = (uint64_t)debug.r_map;
    for (unsigned count = 0; count < MAX_LOADED_FILES; count++, at = (uint64_t)map.l_next) {
        if (!memory_read_process(memory, at, &map, sizeof map))
            break;
        if (map.l_addr == debug.r_ldbase)
            return seen ? MODULE_PERMANENT : MODULE_UNLOADABLE;
        seen |= at == link_map;
    }
    return MODULE_UNLOADABLE;
}

/* The list that debuggers read. It may change meanwhile, so the answer is only a candidate: the
 * nearest file that starts at or below the address. */
static bool search_list(struct memory *memory, uint64_t address, struct found_object *found)
{
    struct r_debug debug;
    struct link_map map;
    found->start = address >= fixed.vdso ? fixed.vdso : 0;
    found->link_map = 0;
    uint64_t at = read_debug(memory, &debug) ? (uint64_t)debug.r_map : 0;
    for (unsigned count = 0; count < MAX_LOADED_FILES; count++, at = (uint64_t)map.l_next) {
        if (!memory_read_process(memory, at, &map, sizeof map))
            break;
        if (map.l_addr <= address && map.l_addr > found->start) {
            found->start = map.l_addr;
            found->link_map = at;
        }
    }
    return found->start;
}

bool loader_find(struct memory *memory, uint64_t address, struct loaded_file *file)
{
    if (memory->process)
        return memory->process->find_file(memory->process->memory.data, address, file);
    if (!find_fixed_addresses(memory))
        return false;
    if (address >= fixed.program_start && address < fixed.program_end) {
        *file = (struct loaded_file){fixed.program, 0, MODULE_PROGRAM};
        return true;
    }
    struct found_object found;
    memory_forget(memory);
    if (find_object ? find_object(address, &found) != 0 : !search_list(memory, address, &found))
        return false;
    file->header = found.start;
    file->role = role_of(memory, found.link_map, found.start);
    if (found.start == fixed.vdso) {
        file->path = (uint64_t) "[vdso]";
        return true;
    }
    return memory_read_process(memory, found.link_map + offsetof(struct link_map, l_name),
                               &file->path, sizeof file->path);
}
