/* Where each version of V8 keeps things. Offsets are in bytes from the start of an object. */
#ifndef RUNTIMES_V8_HANDLER_LAYOUT_H
#define RUNTIMES_V8_HANDLER_LAYOUT_H

#include <sigwalk/runtime.h>

/* The same in all that are known. */
enum {
    V8_WORD = 8,
    MAP_INSTANCE_TYPE = 12,
    ARRAY_LENGTH = 8,
    ARRAY_DATA = 16,
    STRING_LENGTH = 12,
    STRING_DATA = 16,
    SCRIPT_SOURCE = 8,
    SCRIPT_NAME = 16,
    SCRIPT_LINE_OFFSET = 24,
    SCRIPT_TYPE = 48,
    SCRIPT_ID = 64,
    SHARED_DATA = 8,
    SHARED_SCRIPT_TO_LITERAL_ID = 20,
    INSTRUCTION_STREAM_CODE = 8,
    CODE_INSTRUCTION_STREAM = 32,
    CODE_INSTRUCTION_START = 40
};

/* How far below a frame's fp. */
enum { SLOT_MARKER = 8, SLOT_FUNCTION = 16, SLOT_BYTECODE = 32, SLOT_BYTECODE_OFFSET = 40 };

/* The types of frame that a marker may give. */
enum { MARKER_ENTRY = 1, MARKER_CONSTRUCT_ENTRY, MARKER_WASM = 4, MARKER_LAST_WASM = 12 };

struct v8_layout {
    int32_t major, minor;
    uint8_t function_shared, shared_name, shared_script;
    uint8_t scope_first_local;    /* in words after the map */
    uint8_t scope_start_position; /* likewise; 0 if it follows the names */
    uint8_t bytecode_positions, bytecode_data;
    uint8_t code_data, code_positions, code_flags, code_size; /* data: bytecode, or to deoptimise */
    uint8_t baseline_kind;
    uint8_t deopt_literals, deopt_shared; /* indexes */
    uint8_t safepoint_count;              /* from the start of the table */
    uint8_t builtin_entry_size;
    /* A digit for each bytecode: its size, and how many of its operands a prefix widens. */
    const char *bytecode_sizes, *scaled_operands;
    uint8_t bytecode_count;
    /* A digit for each opcode of a translation: its operands. None where Node has no Maglev. */
    const char *translation_operands;
    uint8_t translation_opcodes;
};

/* These numbers depend on the options of a build. One that a version lacks is negative. */
struct v8_types {
    int32_t shared, scope_info, script, debug_info, bytecode, interpreter_data, code, fixed_array,
        trusted_array, protected_array, weak_array, trusted_weak_array, byte_array,
        trusted_byte_array, shared_wrapper, regexp_marker;
};

/* NULL if the module is no V8 that is known. `version` is set, to 0 if it is no V8 at all. */
const struct v8_layout *v8_recognise(struct sigwalk_walk *walk, uint32_t module,
                                     struct v8_types *types, int32_t version[2]);

#endif
