/* Reads the layout of the runtime's structs from the descriptors that reflection uses. */
#include "runtimes/go/handler/program.h"

/* A pointer's descriptor goes on with its target, and a struct's with a package and its fields. */
enum { TYPE_FLAGS = 20, TYPE_NAME = 40, POINTER_TARGET = 48, FIELDS = 56, FIELD_COUNT = 64 };
enum { FIELD_NAME = 0, FIELD_TYPE = 8, FIELD_OFFSET = 16, FIELD_SIZE = 24, MAX_FIELDS = 256 };

/* A name has a byte of flags, its length, and its text. The result's sign is as strcmp's. */
static int compare_name(const struct go_view *view, uint64_t name, bool has_extra_star,
                        const char *wanted)
{
    uint64_t text = name + 1;
    uint32_t length = go_varint(view, &text);
    for (uint32_t i = has_extra_star; i < length; i++, wanted++) {
        int difference = go_byte(view, text + i) - (uint8_t)*wanted;
        if (difference || !*wanted)
            return difference ? difference : 1;
    }
    return *wanted ? -1 : 0;
}

/* The index has the types with no name of their own, such as pointers, sorted as text. */
static uint64_t find_type(const struct go_view *view, const char *name)
{
    enum { EXTRA_STAR = 2 };
    const struct go_program *program = view->program;
    for (uint64_t low = 0, high = (uint32_t)program->type_count; low < high;) {
        uint64_t middle = (low + high) / 2;
        uint64_t type = program->types.start + go_u32(view, program->type_index + 4 * middle);
        int order = compare_name(view, program->types.start + go_u32(view, type + TYPE_NAME),
                                 go_byte(view, type + TYPE_FLAGS) & EXTRA_STAR, name);
        if (order == 0)
            return type;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

static uint64_t find_field(const struct go_view *view, uint64_t type, const char *name)
{
    uint64_t field = go_word(view, type + FIELDS), count = go_word(view, type + FIELD_COUNT);
    for (uint64_t i = 0; i < count && i < MAX_FIELDS; i++, field += FIELD_SIZE) {
        if (compare_name(view, go_word(view, field + FIELD_NAME), false, name) == 0)
            return field;
    }
    return 0;
}

static bool read_offset(const struct go_view *view, uint64_t type, const char *name, uint32_t base,
                        uint32_t *offset)
{
    uint64_t field = find_field(view, type, name);
    *offset = base + go_u32(view, field + FIELD_OFFSET);
    return field && *offset % sizeof(uint64_t) == 0;
}

static uint64_t type_of_field(const struct go_view *view, uint64_t type, const char *name)
{
    return go_word(view, find_field(view, type, name) + FIELD_TYPE);
}

bool go_read_offsets(const struct go_view *view, struct go_offsets *offsets)
{
    uint64_t g = go_word(view, find_type(view, "*runtime.g") + POINTER_TARGET);
    uint64_t m = go_word(view, type_of_field(view, g, "m") + POINTER_TARGET);
    uint64_t registers = type_of_field(view, g, "sched");
    uint32_t stack, saved;
    return read_offset(view, g, "stack", 0, &stack) && stack == 0 &&
           read_offset(view, g, "m", 0, &offsets->g_m) &&
           read_offset(view, g, "syscallsp", 0, &offsets->g_syscall_sp) &&
           read_offset(view, g, "syscallpc", 0, &offsets->g_syscall_pc) &&
           read_offset(view, g, "sched", 0, &saved) &&
           read_offset(view, registers, "sp", saved, &offsets->g_sp) &&
           read_offset(view, registers, "pc", saved, &offsets->g_pc) &&
           read_offset(view, registers, "bp", saved, &offsets->g_fp) &&
           read_offset(view, registers, "lr", saved, &offsets->g_link) &&
           read_offset(view, m, "g0", 0, &offsets->m_g0) &&
           read_offset(view, m, "curg", 0, &offsets->m_curg) &&
           read_offset(view, m, "procid", 0, &offsets->m_tid) &&
           read_offset(view, m, "vdsoSP", 0, &offsets->m_vdso_sp) &&
           read_offset(view, m, "vdsoPC", 0, &offsets->m_vdso_pc);
}
