/* Asks the dynamic loader which file holds an address, without its lock. */
#include "walk/modules/modules.h"

#include <link.h>

enum { MAX_LOADED_FILES = 16384, MAX_LINK_MAP_SIZE = 1280, MAX_VDSO_SIZE = 1 << 18 };

/* struct dl_find_object and _dl_find_object, which came with glibc 2.35. */
struct found_object {
    uint64_t flags, start, end, link_map, eh_frame, reserved[7];
};

extern int find_object(uint64_t address, struct found_object *found) __asm__("_dl_find_object")
    __attribute__((weak, visibility("default")));

extern const char own_dynamic[] __asm__("_DYNAMIC") __attribute__((weak, visibility("hidden")));

/* What never changes in a process. Any thread may fill it in, and all find the same. */
static struct {
    _Atomic uint64_t program_start, program_end, program_dynamic, program_bias;
    _Atomic uint64_t segments_field; /* the offset in a link_map at which they were last found */
} fixed;

static struct loaded_file program_file(uint64_t header, uint64_t bias)
{
    const struct process_start *start = process_start();
    return (struct loaded_file){
        header, 0, MODULE_PROGRAM, (uint32_t)start->segment_count, start->segments, bias};
}

/* A dynamic program that can move has PT_PHDR, which its loader needs too. In a static one, our own
 * dynamic section is the program's. */
static uint64_t find_program_bias(struct memory *memory)
{
    struct loaded_file file = program_file(0, 0);
    uint64_t address;
    if (elf_find_segment(memory, &file, PT_PHDR, &address))
        return file.segments - address;
    bool is_static = !elf_find_segment(memory, &file, PT_INTERP, &address);
    return is_static && elf_find_segment(memory, &file, PT_DYNAMIC, &address)
               ? (uint64_t)own_dynamic - address
               : 0;
}

static bool find_fixed_addresses(struct memory *memory)
{
    if (fixed.program_end)
        return true;
    struct module program;
    struct loaded_file file = program_file(0, find_program_bias(memory));
    if (!elf_describe(memory, &file, &program))
        return false;
    fixed.program_bias = file.bias;
    fixed.program_dynamic = program.dynamic;
    fixed.program_start = program.info.start;
    fixed.program_end = program.info.end;
    return true;
}

static bool read_debug(struct memory *memory, struct r_debug *debug)
{
    uint64_t address = elf_dynamic_value(memory, fixed.program_dynamic, DT_DEBUG);
    return memory_read_process(memory, address, debug, sizeof *debug);
}

/* Files are listed in the order loaded, so all up to the loader's own came with the program. */
static enum module_role role_of(struct memory *memory, uint64_t link_map, uint64_t bias)
{
    struct r_debug debug;
    struct link_map map;
    if (!read_debug(memory, &debug))
        return MODULE_UNLOADABLE;
    if (bias == debug.r_ldbase)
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

/* glibc keeps a pointer to the program headers, the entry point and then their count. musl has the
 * count next to the pointer. The right table is the one that leads to the dynamic section. */
static bool has_segments_at(struct memory *memory, uint64_t field, const struct link_map *map,
                            struct loaded_file *file)
{
    uint64_t words[3], dynamic;
    if (!memory_read_process(memory, field, words, sizeof words))
        return false;
    file->segments = words[0];
#ifdef __GLIBC__
    file->segment_count = (uint16_t)words[2];
#else
    file->segment_count = (uint16_t)words[1];
#endif
    return words[0] % 4 == 0 && file->segment_count <= MAX_SEGMENTS &&
           elf_find_segment(memory, file, PT_DYNAMIC, &dynamic) &&
           map->l_addr + dynamic == (uint64_t)map->l_ld;
}

/* The loader's own program headers serve for any layout, even one that does not load them. They are
 * in the private part of its link_map, whose layout differs from version to version. */
static void find_segments(struct memory *memory, uint64_t link_map, const struct link_map *map,
                          struct loaded_file *file)
{
    if (fixed.segments_field && has_segments_at(memory, link_map + fixed.segments_field, map, file))
        return;
    for (uint64_t offset = sizeof *map; offset < MAX_LINK_MAP_SIZE; offset += 8) {
        if (has_segments_at(memory, link_map + offset, map, file)) {
            fixed.segments_field = offset;
            return;
        }
    }
    file->segments = file->segment_count = 0;
}

/* `start` is where to look for an ELF header if the program headers are not found. */
static bool describe_entry(struct memory *memory, uint64_t link_map, uint64_t start,
                           struct loaded_file *file)
{
    struct link_map map;
    if (!memory_read_process(memory, link_map, &map, sizeof map))
        return false;
    *file = (struct loaded_file){
        .header = start ? start : map.l_addr, .path = (uint64_t)map.l_name, .bias = map.l_addr};
    find_segments(memory, link_map, &map, file);
    return true;
}

static bool holds(struct memory *memory, struct loaded_file *file, uint64_t address)
{
    struct module module;
    if (!elf_describe(memory, file, &module))
        return false;
    file->header = module.info.start;
    return address >= module.info.start && address < module.info.end;
}

/* The list that debuggers read. It may change meanwhile, so the answer is only a candidate. Each
 * file holds its dynamic section, so only the nearest on either side can hold the address. */
static uint64_t search_list(struct memory *memory, uint64_t address, struct loaded_file *file)
{
    struct r_debug debug;
    struct link_map map;
    uint64_t nearest[2] = {0}, distances[2] = {UINT64_MAX, UINT64_MAX};
    uint64_t at = read_debug(memory, &debug) ? (uint64_t)debug.r_map : 0;
    for (unsigned count = 0; count < MAX_LOADED_FILES; count++, at = (uint64_t)map.l_next) {
        if (!memory_read_process(memory, at, &map, sizeof map))
            break;
        bool is_below = (uint64_t)map.l_ld < address;
        uint64_t distance = is_below ? address - (uint64_t)map.l_ld : (uint64_t)map.l_ld - address;
        if (distance < distances[is_below]) {
            distances[is_below] = distance;
            nearest[is_below] = at;
        }
    }
    for (size_t i = 0; i < 2; i++)
        if (describe_entry(memory, nearest[i], 0, file) && holds(memory, file, address))
            return nearest[i];
    return 0;
}

static uint64_t find_link_map(struct memory *memory, uint64_t address, struct loaded_file *file)
{
    struct found_object found;
    if (!find_object)
        return search_list(memory, address, file);
    bool is_found = find_object(address, &found) == 0 &&
                    describe_entry(memory, found.link_map, found.start, file);
    return is_found ? found.link_map : 0;
}

bool loader_find(struct memory *memory, uint64_t address, struct loaded_file *file)
{
    if (memory->process)
        return memory->process->find_file(memory->process->memory.data, address, file);
    if (!find_fixed_addresses(memory))
        return false;
    *file = program_file(fixed.program_start, fixed.program_bias);
    if (address >= fixed.program_start && address < fixed.program_end)
        return true;
    memory_forget(memory);
    *file = (struct loaded_file){
        .header = process_start()->vdso, .path = (uint64_t) "[vdso]", .role = MODULE_PERMANENT};
    if (address - file->header < MAX_VDSO_SIZE && holds(memory, file, address))
        return true;
    uint64_t link_map = find_link_map(memory, address, file);
    if (link_map)
        file->role = role_of(memory, link_map, file->bias);
    return link_map;
}
