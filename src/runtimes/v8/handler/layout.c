/* V8 exports only some of its layout, under names that drift. So each version has a table, which
 * must agree with what the build exports. */
#include "runtimes/v8/handler/layout.h"

static const struct v8_layout layouts[] = {
    {.major = 11,
     .minor = 3,
     .function_shared = 24,
     .shared_name = 16,
     .shared_script = 32,
     .scope_first_local = 3,
     .scope_start_position = 0,
     .bytecode_positions = 32,
     .bytecode_data = 54,
     .code_data = 16,
     .code_positions = 24,
     .code_flags = 48,
     .code_size = 56,
     .baseline_kind = 11,
     .deopt_literals = 2,
     .deopt_shared = 6,
     .safepoint_count = 0,
     .builtin_entry_size = 32,
     .bytecode_sizes = "111112345562121111124422232221112333422442443443334445453333333333333333"
                       "333333332222111222455456534555644553333333322221541241434233331114222222"
                       "222222222222222242335211112112454412211111111111111111",
     .scaled_operands = "000001234231010000013311121110000222311331331332223333332222222222222222"
                        "222222221111000111344345423442322442222222211110220120222122220003111111"
                        "111111111111111131224100001001343301100000000000000000",
     .bytecode_count = 198},
    {.major = 12,
     .minor = 4,
     .function_shared = 32,
     .shared_name = 16,
     .shared_script = 32,
     .scope_first_local = 3,
     .scope_start_position = 0,
     .bytecode_positions = 24,
     .bytecode_data = 64,
     .code_data = 8,
     .code_positions = 16,
     .code_flags = 48,
     .code_size = 52,
     .baseline_kind = 10,
     .deopt_literals = 2,
     .deopt_shared = 6,
     .safepoint_count = 0,
     .builtin_entry_size = 12,
     .bytecode_sizes = "111112345562121111124422232221112333424224424434435334445453333333333333"
                       "333333333332222111222455456534555644553333333331222115412414342333311142"
                       "22222222222222222222242335211112112454412211111111111111111",
     .scaled_operands = "000001234231010000013311121110000222313113313313324223333332222222222222"
                        "222222222221111000111344345423442322442222222220111002201202221222200031"
                        "11111111111111111111131224100001001343301100000000000000000",
     .bytecode_count = 203,
     .translation_operands = "5333213432103311111111111111111101111121",
     .translation_opcodes = 40},
    {.major = 13,
     .minor = 6,
     .function_shared = 32,
     .shared_name = 24,
     .shared_script = 40,
     .scope_first_local = 5,
     .scope_start_position = 3,
     .bytecode_positions = 24,
     .bytecode_data = 64,
     .code_data = 8,
     .code_positions = 16,
     .code_flags = 52,
     .code_size = 56,
     .baseline_kind = 10,
     .deopt_literals = 3,
     .deopt_shared = 7,
     .safepoint_count = 4,
     .builtin_entry_size = 12,
     .bytecode_sizes = "111112345562121111124442222322211123334242244424443443533444545333333333"
                       "333333333333333222211222245545653455564455333333333122211541241434233331"
                       "1142222222222422222222222244235211112112454412211111111111111111",
     .scaled_operands = "000001234231010000013331111211100002223131133313331332422333333222222222"
                        "222222222222222111100111134434542344232244222222222011100220120222122220"
                        "0031111111111311111111111133124100001001343301100000000000000000",
     .bytecode_count = 208,
     .translation_operands = "643321343331003311101111111111111111101111121",
     .translation_opcodes = 45},
};

struct exports {
    struct sigwalk_walk *walk;
    uint32_t module;
};

enum { ABSENT = INT32_MIN };

static int32_t exported(const struct exports *from, const char *name)
{
    struct sigwalk_range symbol;
    int32_t value;
    return sigwalk_find_symbol(from->walk, from->module, name, &symbol) &&
                   sigwalk_read(from->walk, symbol.start, &value, sizeof value)
               ? value
               : ABSENT;
}

static bool agrees(const struct exports *from, const struct v8_layout *layout)
{
    const struct {
        const char *name;
        int32_t value;
        bool is_in_all;
    } facts[] = {
        {"v8dbg_TaggedSize", V8_WORD, true},
        {"v8dbg_SmiShiftSize", 31, true},
        {"v8dbg_off_fp_function", -SLOT_FUNCTION, true},
        {"v8dbg_off_fp_bytecode_array", -SLOT_BYTECODE, true},
        {"v8dbg_off_fp_bytecode_offset", -SLOT_BYTECODE_OFFSET, true},
        {"v8dbg_frametype_WasmFrame", MARKER_WASM, false},
        {"v8dbg_class_Map__instance_type__uint16_t", MAP_INSTANCE_TYPE, true},
        {"v8dbg_class_String__length__int32_t", STRING_LENGTH, true},
        {"v8dbg_class_Script__name__Object", SCRIPT_NAME, true},
        {"v8dbg_class_Script__line_ends__Object", SCRIPT_ID - V8_WORD, true},
        {"v8dbg_class_JSFunction__shared__SharedFunctionInfo", layout->function_shared, true},
        {"v8dbg_class_SharedFunctionInfo__flags__int", layout->shared_script + 16, true},
        {"v8dbg_class_BytecodeArray__data__uintptr_t", layout->bytecode_data, true},
        {"v8dbg_class_Code__flags__uint32_t", layout->code_flags, false},
        {"v8dbg_class_Code__instruction_size__int", layout->code_size, false},
        {"v8dbg_class_Code__instruction_start__Address", CODE_INSTRUCTION_START, false},
        {"v8dbg_class_Code__source_position_table__ByteArray", layout->code_positions, false},
        {"v8dbg_scopeinfo_idx_first_vars", layout->scope_first_local, true},
        {"v8dbg_CodeKindBaseline", layout->baseline_kind, true},
        {"v8dbg_DeoptimizationDataLiteralArrayIndex", layout->deopt_literals, true},
        {"v8dbg_DeoptimizationDataInliningPositionsIndex", layout->deopt_shared + 1, true}};
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
        int32_t value = exported(from, facts[i].name);
        if (value != facts[i].value && (value != ABSENT || facts[i].is_in_all))
            return false;
    }
    return true;
}

static bool read_types(const struct exports *from, struct v8_types *types)
{
#define TYPE(name) exported(from, "v8dbg_type_" name "_TYPE")
    *types = (struct v8_types){

        .shared = TYPE("SharedFunctionInfo__SHARED_FUNCTION_INFO"),
        .scope_info = TYPE("ScopeInfo__SCOPE_INFO"),
        .script = TYPE("Script__SCRIPT"),
        .debug_info = TYPE("DebugInfo__DEBUG_INFO"),
        .bytecode = TYPE("BytecodeArray__BYTECODE_ARRAY"),
        .interpreter_data = TYPE("InterpreterData__INTERPRETER_DATA"),
        .code = TYPE("Code__CODE"),
        .fixed_array = TYPE("FixedArray__FIXED_ARRAY"),
        .trusted_array = TYPE("TrustedFixedArray__TRUSTED_FIXED_ARRAY"),
        .protected_array = TYPE("ProtectedFixedArray__PROTECTED_FIXED_ARRAY"),
        .weak_array = TYPE("WeakFixedArray__WEAK_FIXED_ARRAY"),
        .trusted_weak_array = TYPE("TrustedWeakFixedArray__TRUSTED_WEAK_FIXED_ARRAY"),
        .byte_array = TYPE("ByteArray__BYTE_ARRAY"),
        .trusted_byte_array = TYPE("TrustedByteArray__TRUSTED_BYTE_ARRAY"),
        .shared_wrapper = TYPE("SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER"),
        .regexp_marker = exported(from, "v8dbg_frametype_IrregexpFrame")};
    return types->shared > 0 && types->scope_info > 0 && types->script > 0 && types->bytecode > 0 &&
           types->code > 0 && types->byte_array > 0;
}

const struct v8_layout *v8_recognise(struct sigwalk_walk *walk, uint32_t module,
                                     struct v8_types *types, int32_t version[2])
{
    const struct exports from = {walk, module};
    version[0] = version[1] = 0;
    int32_t major = exported(&from, "_ZN2v88internal7Version6major_E");
    if (major <= 0)
        return NULL;
    version[0] = major;
    version[1] = exported(&from, "_ZN2v88internal7Version6minor_E");
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        if (layouts[i].major == major && layouts[i].minor == version[1])
            return agrees(&from, &layouts[i]) && read_types(&from, types) ? &layouts[i] : NULL;
    }
    return NULL;
}
