#include "runtimes/cpython/handler/layout.h"

#include <string.h>

enum { WORD = 8, FIRST_DESCRIBED_MINOR = 13, FINAL_RELEASE = 0xf, RELEASE_CANDIDATE = 0xc };

/* Versions before 3.13 do not describe themselves. These are from their headers, for 64 bits. */
static const struct python_offsets fixed_offsets[FIRST_DESCRIBED_MINOR - OLDEST_MINOR] = {
    {.interpreters = 32,
     .interpreter = {.threads = 8},
     .thread = {.next = 8, .pthread = 176, .top = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 104, .locals = 360},
     .code = {.file = 104, .name = 112, .first_line = 40, .lines = 120},
     .object = {.type = 8, .count = 16},
     .string = {.length = 16, .state = 32, .ascii_data = 48, .wide_data = 72, .kind_shift = 2},
     .bytes_data = 32},
    {.interpreters = 32,
     .interpreter = {.threads = 8},
     .thread = {.next = 8, .pthread = 176, .top = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 96, .locals = 352},
     .code = {.file = 104, .name = 112, .first_line = 40, .lines = 120},
     .object = {.type = 8, .count = 16},
     .string = {.length = 16, .state = 32, .ascii_data = 48, .wide_data = 72, .kind_shift = 2},
     .bytes_data = 32},
    {.interpreters = 40,
     .interpreter = {.threads = 16},
     .thread = {.next = 8, .pthread = 152, .tid = 160, .top = 56, .free_data = 304},
     .cframe = {.frame = 8, .previous = 16},
     .frame = {.previous = 48, .code = 32, .instruction = 56, .locals = 72, .owner = 68},
     .code = {.file = 112, .name = 128, .first_line = 72, .lines = 136, .bytecode = 184},
     .object = {.type = 8, .count = 16},
     .string = {.length = 16, .state = 32, .ascii_data = 48, .wide_data = 72, .kind_shift = 2},
     .bytes_data = 32},
    {.interpreters = 40,
     .interpreter = {.threads = 72},
     .thread = {.next = 8, .pthread = 136, .tid = 144, .top = 56, .free_data = 240},
     .cframe = {.frame = 0, .previous = 8},
     .frame = {.previous = 8, .code = 0, .instruction = 56, .locals = 72, .owner = 70},
     .code = {.file = 112, .name = 128, .first_line = 68, .lines = 136, .bytecode = 192},
     .object = {.type = 8, .count = 16},
     .string = {.length = 16, .state = 32, .ascii_data = 40, .wide_data = 56, .kind_shift = 2},
     .bytes_data = 32},
};

/* From 3.13, _PyRuntime begins with _Py_DebugOffsets: a head, and then a group of words for each
 * struct. A group starts with the struct's size. Minor versions add to the groups. */
enum { DEBUG_COOKIE, DEBUG_VERSION, DEBUG_FREE_THREADED, DEBUG_RUNTIME, DEBUG_WORDS = 96 };

static const struct debug_groups {
    uint8_t interpreter, thread, frame, code, object, bytes, string;
} debug_groups[NEWEST_MINOR + 1 - FIRST_DESCRIBED_MINOR] = {
    {6, 19, 28, 34, 44, 64, 67},
    {6, 22, 31, 39, 50, 74, 77},
};

/* Too large an offset stays too large, for has_room() to refuse. */
static uint16_t offset_of(uint64_t word)
{
    return word < INT16_MAX ? (uint16_t)word : INT16_MAX;
}

static struct python_offsets described_offsets(const uint64_t *table, unsigned minor)
{
    const struct debug_groups *groups = &debug_groups[minor - FIRST_DESCRIBED_MINOR];
    const uint64_t *interpreter = table + groups->interpreter, *thread = table + groups->thread,
                   *frame = table + groups->frame, *code = table + groups->code,
                   *bytes = table + groups->bytes, *string = table + groups->string;
    bool copies_bytecode = minor >= 14 && table[DEBUG_FREE_THREADED];
    return (struct python_offsets){
        .interpreters = offset_of(table[DEBUG_RUNTIME + 2]),
        .interpreter = {.next = offset_of(interpreter[2]), .threads = offset_of(interpreter[3])},
        .thread = {.next = offset_of(thread[2]),
                   .top = offset_of(thread[4]),
                   .pthread = offset_of(thread[5]),
                   .tid = offset_of(thread[6])},
        .frame = {.previous = offset_of(frame[1]),
                  .code = offset_of(frame[2]),
                  .instruction = offset_of(frame[3]),
                  .locals = offset_of(frame[4]),
                  .owner = offset_of(frame[5]),
                  .bytecode_copy = offset_of(copies_bytecode ? frame[7] : 0)},
        .code = {.file = offset_of(code[1]),
                 .name = offset_of(code[3]),
                 .lines = offset_of(code[4]),
                 .first_line = offset_of(code[5]),
                 .bytecode = offset_of(code[9]),
                 .bytecode_copies = offset_of(copies_bytecode ? code[10] : 0)},
        .object = {.type = offset_of(table[groups->object + 1]), .count = offset_of(bytes[1])},
        /* The table omits that free-threaded 3.14 gives `interned` a whole byte. */
        .string = {.state = offset_of(string[1]),
                   .length = offset_of(string[2]),
                   .ascii_data = offset_of(string[3]),
                   .wide_data = offset_of(string[3] + WORD + WORD),
                   .kind_shift = copies_bytecode ? 8 : 2},
        .bytes_data = offset_of(bytes[2])};
}

static bool load_offsets(struct sigwalk_walk *walk, uint32_t version, struct python_layout *layout)
{
    uint64_t table[DEBUG_WORDS];
    if (layout->minor < FIRST_DESCRIBED_MINOR) {
        layout->at = fixed_offsets[layout->minor - OLDEST_MINOR];
        return true;
    }
    if (!sigwalk_read(walk, layout->runtime, table, sizeof table) ||
        memcmp(&table[DEBUG_COOKIE], "xdebugpy", WORD) != 0 || table[DEBUG_VERSION] != version)
        return false;
    layout->at = described_offsets(table, layout->minor);
    return true;
}

static uint16_t size_through(const uint16_t *offsets, size_t count, uint16_t field_size)
{
    uint16_t last = 0;
    for (size_t i = 0; i < count; i++)
        last = offsets[i] > last ? offsets[i] : last;
    return (uint16_t)(last + field_size);
}

#define SIZE_THROUGH(field_size, ...)                                                              \
    size_through((uint16_t[]){__VA_ARGS__}, sizeof((uint16_t[]){__VA_ARGS__}) / sizeof(uint16_t),  \
                 field_size)

/* Sets the sizes, and tells whether every field lies within what is copied. */
static bool has_room(struct python_layout *layout)
{
    const struct python_offsets *at = &layout->at;
    layout->thread_size = SIZE_THROUGH(WORD, at->thread.next, at->thread.pthread, at->thread.tid,
                                       at->thread.top, (uint16_t)(at->thread.free_data + WORD));
    layout->frame_size =
        SIZE_THROUGH(WORD, at->frame.previous, at->frame.code, at->frame.instruction,
                     at->frame.owner, at->frame.bytecode_copy);
    layout->code_size =
        SIZE_THROUGH(WORD, at->object.type, at->object.count, at->code.file, at->code.name,
                     at->code.first_line, at->code.lines, at->code.bytecode_copies);
    return layout->thread_size <= MAX_THREAD_SIZE && layout->frame_size <= MAX_FRAME_SIZE &&
           layout->code_size <= MAX_CODE_SIZE && at->string.wide_data <= MAX_HEADER_SIZE &&
           at->bytes_data <= MAX_HEADER_SIZE &&
           SIZE_THROUGH(WORD, at->object.type, at->string.length, at->string.state) <=
               at->string.ascii_data &&
           SIZE_THROUGH(WORD, at->object.type, at->object.count) <= at->bytes_data;
}

/* Whether the type has this name, and instances of this size. */
static bool confirm_type(struct sigwalk_walk *walk, uint32_t module,
                         const struct python_layout *layout, const char *symbol, const char *name,
                         uint64_t size, struct python_type *type)
{
    struct sigwalk_range range;
    uint64_t name_and_size[2];
    char actual[WORD];
    if (!sigwalk_find_symbol(walk, module, symbol, &range) ||
        !sigwalk_read(walk, type_name_field(layout, range.start), name_and_size,
                      sizeof name_and_size))
        return false;
    *type = (struct python_type){range.start, name_and_size[0]};
    return name_and_size[1] == size && sigwalk_read(walk, type->name, actual, strlen(name) + 1) &&
           memcmp(actual, name, strlen(name) + 1) == 0;
}

static bool confirm_types(struct sigwalk_walk *walk, uint32_t module, struct python_layout *layout)
{
    enum { OLD_CODE_SIZE = 176, FRAME_SIZE_3_9 = 368, FRAME_SIZE_3_10 = 360 };
    const struct python_offsets *at = &layout->at;
    struct python_type frame_type;
    return confirm_type(walk, module, layout, "PyCode_Type", "code",
                        at->code.bytecode ? at->code.bytecode : OLD_CODE_SIZE,
                        &layout->code_type) &&
           confirm_type(walk, module, layout, "PyUnicode_Type", "str",
                        (uint64_t)at->string.wide_data + WORD, &layout->string_type) &&
           confirm_type(walk, module, layout, "PyBytes_Type", "bytes", (uint64_t)at->bytes_data + 1,
                        &layout->bytes_type) &&
           (layout->minor > 10 ||
            confirm_type(walk, module, layout, "PyFrame_Type", "frame",
                         layout->minor == 9 ? FRAME_SIZE_3_9 : FRAME_SIZE_3_10, &frame_type));
}

const char *layout_load(struct sigwalk_walk *walk, uint32_t module, uint32_t version,
                        struct python_layout *layout)
{
    const struct sigwalk_module *file = sigwalk_module_get(module);
    unsigned level = version >> 4 & 0xf;
    struct sigwalk_range runtime;
    *layout =
        (struct python_layout){.minor = version >> 16 & 0xff, .module = {file->start, file->end}};
    if (version >> 24 != 3 || layout->minor < OLDEST_MINOR || layout->minor > NEWEST_MINOR)
        return "only 3.9 to 3.14 are supported";
    if (level && level != FINAL_RELEASE && level != RELEASE_CANDIDATE)
        return "it is an alpha or beta release";
    if (!sigwalk_find_symbol(walk, module, "_PyRuntime", &runtime))
        return "it does not export _PyRuntime";
    layout->runtime = runtime.start;
    if (!load_offsets(walk, version, layout) || !has_room(layout))
        return "its table of offsets is not as expected";
    return confirm_types(walk, module, layout) ? NULL : "its objects are not laid out as expected";
}
