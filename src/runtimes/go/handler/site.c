#include "runtimes/go/handler/site.h"

/* Longer names are cut. Only generic functions over large types have them. */
enum { NAME_SIZE = 512, FILE_SIZE = 384 };

/* The start of the runtime's `_func`. Go 1.20 put a line number before the rest. */
struct function_head {
    uint32_t entry, name, argument_size, defer_return;
    uint32_t sp_table, file_table, line_table, table_count, unit;
};

struct function_tail {
    uint8_t id, flags, unused, data_count;
};

enum { IS_TOP_FRAME = 1, WRITES_SP = 2, IS_ASSEMBLY = 4 };
enum { INLINE_INDEX_TABLE = 2, INLINE_TREE_DATA = 3 };

struct function {
    struct function_head head;
    struct function_tail tail;
    uint64_t entry, lists; /* the offsets of its other tables, and then of its data */
};

enum { ROW_SIZE = 8 };

/* A row of the index has a function's offset in the code, and that of its record. */
static bool read_function(const struct go_view *view, uint64_t row, struct function *function)
{
    const struct go_program *program = view->program;
    uint64_t head = program->functions + go_u32(view, row + 4);
    uint64_t tail = head + sizeof function->head + (program->version < 20 ? 0 : 4);
    if (!sigwalk_read(view->walk, head, &function->head, sizeof function->head) ||
        !sigwalk_read(view->walk, tail, &function->tail, sizeof function->tail))
        return false;
    function->entry = program->text + function->head.entry;
    function->lists = tail + sizeof function->tail;
    return true;
}

/* A bucket covers 4,096 bytes of code, in 16 parts, and says where in the index each part starts.
 */
static bool find_function(const struct go_view *view, uint64_t pc, struct function *function)
{
    enum { BUCKET_SPAN = 4096, PART_SPAN = 256, BUCKET_SIZE = 20 };
    const struct go_program *program = view->program;
    uint64_t offset = pc - program->code.start;
    uint64_t bucket = program->buckets + offset / BUCKET_SPAN * BUCKET_SIZE;
    uint64_t index = go_u32(view, bucket);
    index += go_byte(view, bucket + 4 + offset % BUCKET_SPAN / PART_SPAN);
    uint64_t row = program->function_index + index * ROW_SIZE;
    for (unsigned i = 0; i < PART_SPAN && go_u32(view, row + ROW_SIZE) <= pc - program->text; i++)
        row += ROW_SIZE;
    return read_function(view, row, function) && function->entry <= pc;
}

/* A table is pairs of a change in the value, and the length of the code that has it. Gives -1 for a
 * pc that it does not cover. */
static int32_t value_at(const struct go_view *view, const struct function *function, uint32_t table,
                        uint64_t pc)
{
    uint64_t address = view->program->pc_values + table, end = function->entry;
    uint32_t value = UINT32_MAX;
    while (table && go_spend(view, 2)) {
        uint32_t change = go_varint(view, &address);
        if (change == 0 && end != function->entry)
            break;
        value += -(change & 1) ^ change >> 1;
        uint32_t length = go_varint(view, &address);
        end += (uint64_t)length * view->program->cpu.instruction_unit;
        if (pc < end)
            return (int32_t)value;
        if (change == 0 && length == 0)
            break;
    }
    return -1;
}

static void read_text(const struct go_view *view, uint64_t address, char *text, size_t size)
{
    size_t length = 0;
    while (length < size - 1 && (text[length] = (char)go_byte(view, address + length)))
        length++;
    text[length] = '\0';
    go_spend(view, (uint32_t)length);
}

static bool is_same_text(const char *text, const char *other)
{
    while (*text && *text == *other)
        text++, other++;
    return *text == *other;
}

/* The linker puts the runtime first, so a search for one of its functions ends early. */
uint64_t go_find_assembly(const struct go_view *view, const char *name)
{
    const struct go_program *program = view->program;
    struct function function;
    char text[32];
    for (uint64_t i = 0; i < program->function_count && go_spend(view, 1) &&
                         read_function(view, program->function_index + i * ROW_SIZE, &function);
         i++) {
        if (!(function.tail.flags & IS_ASSEMBLY))
            continue;
        read_text(view, program->names + function.head.name, text, sizeof text);
        if (is_same_text(text, name))
            return function.entry;
    }
    return 0;
}

/* The numbers that Go has for these change between versions. A wrapper from one calling convention
 * to the other has its target's name, but never writes sp. */
static enum go_role role_of(const struct function *function, const char *name)
{
    static const struct {
        char name[23];
        uint8_t role;
    } roles[] = {
        {"runtime.asyncPreempt", ROLE_INJECTED},
        {"runtime.sigpanic", ROLE_INJECTED},
        {"runtime.goschedImpl", ROLE_DESCHEDULE},
        {"runtime.preemptPark", ROLE_DESCHEDULE},
        {"runtime.needm", ROLE_ADOPT},
        {"runtime.dropm", ROLE_ADOPT},
        {"crosscall2", ROLE_FROM_C},
        {"runtime.sigtramp", ROLE_PLAIN}, /* a root to Go, but a signal frame follows */
        {"runtime.systemstack", ROLE_SYSTEM_STACK},
        {"runtime.morestack", ROLE_MORE_STACK},
        {"runtime.mcall", ROLE_SCHEDULER},
        {"gogo", ROLE_RESUME},
        {"runtime.asmcgocall", ROLE_CALL_C},
        {"runtime.cgocallback", ROLE_CALLBACK},
        {"runtime.nanotime1", ROLE_VDSO},
        {"runtime.walltime", ROLE_VDSO},
        {"runtime.vgetrandom1", ROLE_VDSO},
        {"time.now", ROLE_VDSO},
    };
    bool writes_sp = function->tail.flags & WRITES_SP;
    if (!function->head.sp_table)
        return ROLE_FOREIGN;
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        if (is_same_text(name, roles[i].name) && (writes_sp || roles[i].role < ROLE_SYSTEM_STACK))
            return roles[i].role;
    }
    if (function->tail.flags & IS_TOP_FRAME)
        return ROLE_ROOT;
    return writes_sp ? ROLE_OTHER_SWITCH : ROLE_PLAIN;
}

/* The last call gives the site its role. */
static bool add_scope(const struct go_view *view, const struct function *function,
                      uint32_t name_offset, uint64_t pc, struct go_site *site)
{
    const struct go_program *program = view->program;
    char name[NAME_SIZE], file[FILE_SIZE];
    read_text(view, program->names + name_offset, name, sizeof name);
    int32_t line = value_at(view, function, function->head.line_table, pc);
    int32_t number = value_at(view, function, function->head.file_table, pc);
    uint64_t place = program->units + 4 * ((uint64_t)function->head.unit + (uint32_t)number);
    uint32_t file_offset = number < 0 ? UINT32_MAX : go_u32(view, place);
    read_text(view, program->files + file_offset, file,
              file_offset == UINT32_MAX ? 1 : sizeof file);
    if (!*name || site->count == MAX_GO_SCOPES || !go_spend(view, 0))
        return false;
    struct sigwalk_name whole = {sizeof whole, NULL, name, NULL, file};
    site->scopes[site->count++] =
        (struct go_scope){sigwalk_name_intern(&whole), line < 0 ? 0 : (uint32_t)line & INT32_MAX,
                          is_same_text(file, "<autogenerated>")};
    site->role = (uint8_t)role_of(function, name);
    return true;
}

/* Each node of the tree has the name of an inlined function, and a pc that stands for its call.
 * Moves `pc` out to the function's own code. */
static bool add_inlined(const struct go_view *view, const struct function *function, uint64_t *pc,
                        struct go_site *site)
{
    const struct go_program *program = view->program;
    if (function->head.table_count <= INLINE_INDEX_TABLE ||
        function->tail.data_count <= INLINE_TREE_DATA)
        return true;
    uint32_t table = go_u32(view, function->lists + 4 * INLINE_INDEX_TABLE);
    uint64_t data = function->lists + 4 * (uint64_t)function->head.table_count;
    uint64_t tree = program->function_data + go_u32(view, data + 4 * INLINE_TREE_DATA);
    uint64_t node_size = program->version < 20 ? 20 : 16, name = program->version < 20 ? 12 : 4;
    for (int32_t index; (index = value_at(view, function, table, *pc)) >= 0;) {
        uint64_t node = tree + (uint32_t)index * node_size;
        if (!add_scope(view, function, go_u32(view, node + name), *pc, site))
            return false;
        *pc = function->entry + go_u32(view, node + name + 4);
    }
    return true;
}

bool go_site_read(const struct go_view *view, uint64_t pc, struct go_site *site)
{
    struct function function;
    if (!find_function(view, pc, &function))
        return false;
    int32_t frame_size = value_at(view, &function, function.head.sp_table, pc);
    site->frame_size = (uint32_t)frame_size;
    site->count = 0;
    return (frame_size >= 0 || !function.head.sp_table) &&
           add_inlined(view, &function, &pc, site) &&
           add_scope(view, &function, function.head.name, pc, site);
}
