/* Where one build of CPython keeps what a walk reads. */
#ifndef RUNTIMES_CPYTHON_HANDLER_LAYOUT_H
#define RUNTIMES_CPYTHON_HANDLER_LAYOUT_H

#include <sigwalk/runtime.h>

/* The most that is copied of each struct. */
enum { MAX_THREAD_SIZE = 320, MAX_FRAME_SIZE = 112, MAX_CODE_SIZE = 256, MAX_HEADER_SIZE = 96 };

/* Offsets in bytes. A field that the version lacks has 0. */
struct python_offsets {
    uint16_t interpreters;
    struct {
        uint16_t next, threads;
    } interpreter;
    struct {
        uint16_t next, pthread, tid;
        uint16_t top;       /* `cframe` in 3.11 and 3.12, else the youngest frame */
        uint16_t free_data; /* `datastack_top`, which `datastack_limit` follows; 3.11 and 3.12 */
    } thread;
    struct {
        uint16_t frame, previous;
    } cframe;
    struct {
        uint16_t previous, code, instruction, locals;
        uint16_t owner; /* in 3.11, `is_entry` */
        uint16_t bytecode_copy;
    } frame;
    struct {
        uint16_t file, name, first_line, lines;
        uint16_t bytecode, bytecode_copies;
    } code;
    struct {
        uint16_t type, count; /* `ob_type` and `ob_size` */
    } object;
    struct {
        uint16_t length, state, ascii_data, wide_data;
        uint16_t kind_shift; /* in bits, within `state` */
    } string;
    uint16_t bytes_data;
};

struct python_type {
    uint64_t address;
    uint64_t name; /* `tp_name` */
};

struct python_layout {
    unsigned minor; /* 11 for Python 3.11 */
    uint64_t runtime;
    struct sigwalk_range module;
    struct python_type code_type, string_type, bytes_type;
    struct python_offsets at;
    uint16_t thread_size, frame_size, code_size; /* enough to hold the fields above */
};

enum { OLDEST_MINOR = 9, NEWEST_MINOR = 14 };

/* Fills in the layout of the interpreter in `module`, whose PY_VERSION_HEX is `version`, and checks
 * it against the interpreter's own types. Returns NULL, or a phrase that says what is wrong. */
const char *layout_load(struct sigwalk_walk *walk, uint32_t module, uint32_t version,
                        struct python_layout *layout);

/* Fields of a type, counted from `tp_name`. */
enum { TYPE_SIZE = 8, TYPE_FLAGS = 144, TYPE_DICT_OFFSET = 264 };

/* `tp_name` follows a type's `ob_size`. */
static inline uint64_t type_name_field(const struct python_layout *layout, uint64_t type)
{
    return type + layout->at.object.count + sizeof(uint64_t);
}

#endif
