/* Zydis decodes x86-64, since Capstone 4 lacks much of AVX-512. Capstone decodes AArch64. */
#include "report/disassemble.h"

#include <Zydis/Zydis.h>
#include <capstone.h>
#include <elf.h>
#include <string.h>

enum { LONGEST_TEXT = 256 };

struct sweep {
    const uint8_t *code;
    size_t size;
    uint64_t address;
    GArray *instructions;
    bool *is_target; /* by offset: an earlier instruction jumps there */
};

static void add_data(struct sweep *sweep, size_t from, size_t to)
{
    struct instruction data = {.address = sweep->address + from,
                               .end = sweep->address + to,
                               .is_data = true,
                               .text = g_strdup_printf("(%zu bytes not decoded)", to - from)};
    g_array_append_val(sweep->instructions, data);
}

static void init_formatter(ZydisFormatter *formatter)
{
    static const ZydisFormatterProperty switched_off[] = {
        ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
        ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING};
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
    for (size_t i = 0; i < G_N_ELEMENTS(switched_off); i++)
        ZydisFormatterSetProperty(formatter, switched_off[i], 0);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
}

/* Sets `falls_through` unless the instruction is an unconditional jump, a return or a trap. */
static bool decode_x86(const struct sweep *sweep, size_t offset, struct instruction *instruction,
                       bool *falls_through)
{
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    char text[LONGEST_TEXT];
    uint64_t address = sweep->address + offset;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    init_formatter(&formatter);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, sweep->code + offset, sweep->size - offset,
                                           &decoded, operands)) ||
        ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
                                                    decoded.operand_count_visible, text,
                                                    sizeof text, address, NULL)))
        return false;

    int mnemonic_length = (int)strcspn(text, " ");
    *instruction = (struct instruction){
        .address = address,
        .end = address + decoded.length,
        .text = g_strdup_printf("%-7.*s%s", mnemonic_length, text, text + mnemonic_length)};
    if (decoded.raw.imm[0].is_relative)
        instruction->target = instruction->end + (uint64_t)decoded.raw.imm[0].value.s;
    *falls_through = decoded.meta.category != ZYDIS_CATEGORY_UNCOND_BR &&
                     decoded.meta.category != ZYDIS_CATEGORY_RET &&
                     decoded.mnemonic != ZYDIS_MNEMONIC_UD2;
    return true;
}

static size_t next_target(const struct sweep *sweep, size_t after, size_t limit)
{
    size_t offset = after + 1;
    while (offset < limit && !sweep->is_target[offset])
        offset++;
    return offset;
}

/* Decodes up to the next jump's target or the end of the flow, and returns that offset. Code that
 * nothing is seen to reach may be a case of a switch, padding or a table. It is taken for a table
 * if it fails to decode, or runs across a target. */
static size_t sweep_x86_block(struct sweep *sweep, size_t start, bool *is_reached)
{
    guint first = sweep->instructions->len;
    size_t offset = start;
    bool falls_through = true;
    do {
        struct instruction instruction;
        bool is_valid = decode_x86(sweep, offset, &instruction, &falls_through);
        size_t end = is_valid ? instruction.end - sweep->address : offset;
        if (is_valid)
            g_array_append_val(sweep->instructions, instruction);
        /* Reached code may be entered midway: glibc jumps over lock prefixes. */
        if (!is_valid || (!*is_reached && next_target(sweep, offset, end) < end)) {
            size_t resume = next_target(sweep, offset, sweep->size);
            if (!*is_reached)
                g_array_set_size(sweep->instructions, first);
            add_data(sweep, *is_reached ? offset : start, resume);
            return resume;
        }
        if (instruction.target - sweep->address < sweep->size)
            sweep->is_target[instruction.target - sweep->address] = true;
        offset = end;
    } while (falls_through && offset < sweep->size && !sweep->is_target[offset]);
    *is_reached = *is_reached && falls_through;
    return offset;
}

static void sweep_x86(struct sweep *sweep)
{
    sweep->is_target = g_new0(bool, sweep->size + 1);
    bool is_reached = true;
    for (size_t offset = 0; offset < sweep->size;) {
        offset = sweep_x86_block(sweep, offset, &is_reached);
        is_reached = is_reached || sweep->is_target[offset];
    }
    g_free(sweep->is_target);
}

static uint64_t aarch64_target(const cs_insn *instruction)
{
    const char *operand = instruction->op_str + (instruction->op_str[0] == '#');
    char *end;
    uint64_t target = g_ascii_strtoull(operand, &end, 0);
    bool is_branch = instruction->id == ARM64_INS_B || instruction->id == ARM64_INS_BL;
    return is_branch && !*end ? target : 0;
}

static void sweep_aarch64(struct sweep *sweep)
{
    enum { WIDTH = 4 };
    csh capstone = 0;
    cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &capstone);
    for (size_t offset = 0; offset < sweep->size; offset += WIDTH) {
        size_t end = MIN(offset + WIDTH, sweep->size);
        cs_insn *decoded;
        if (!cs_disasm(capstone, sweep->code + offset, end - offset, sweep->address + offset, 1,
                       &decoded)) {
            add_data(sweep, offset, end);
            continue;
        }
        struct instruction instruction = {
            .address = decoded->address,
            .end = decoded->address + WIDTH,
            .target = aarch64_target(decoded),
            .text = g_strdup_printf("%-7s %s", decoded->mnemonic, decoded->op_str)};
        g_array_append_val(sweep->instructions, instruction);
        cs_free(decoded, 1);
    }
    cs_close(&capstone);
}

static void clear_instruction(void *instruction)
{
    g_free(((struct instruction *)instruction)->text);
}

bool can_disassemble(uint16_t machine)
{
    return machine == EM_X86_64 || machine == EM_AARCH64;
}

GArray *disassemble(uint16_t machine, const uint8_t *code, size_t size, uint64_t address)
{
    struct sweep sweep = {code, size, address,
                          g_array_new(false, false, sizeof(struct instruction)), NULL};
    g_array_set_clear_func(sweep.instructions, clear_instruction);
    (machine == EM_X86_64 ? sweep_x86 : sweep_aarch64)(&sweep);
    return sweep.instructions;
}
