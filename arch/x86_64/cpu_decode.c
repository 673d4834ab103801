#include "cpu_decode.h"

/* What follows each opcode, 16 to a row:
 *   .  nothing         m  ModRM            x  not valid       p  it is a prefix
 *   b  imm8            B  ModRM, imm8      w  imm16           e  imm16, imm8
 *   z  imm16 or imm32  Z  ModRM, the same  d  rel32           a  an address
 *   v  imm16 to imm64  t  ModRM, and an immediate for TEST    V  VEX or EVEX */
static const char one_byte[] = "mmmmbzxxmmmmbzx."
                               "mmmmbzxxmmmmbzxx"
                               "mmmmbzpxmmmmbzpx"
                               "mmmmbzpxmmmmbzpx"
                               "pppppppppppppppp"
                               "................"
                               "xxVmppppzZbB...."
                               "bbbbbbbbbbbbbbbb"
                               "BZxBmmmmmmmmmmmm"
                               "..........x....."
                               "aaaa....bz......"
                               "bbbbbbbbvvvvvvvv"
                               "BBw.VVBZe.w..bx."
                               "mmmmxxx.mmmmmmmm"
                               "bbbbbbbbddxb...."
                               "p.pp..tt......mm";

static const char two_byte[] = "mmmmx.....x.xm.B"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmxxxxmmmmmmmm"
                               "......x.mxBxxxxx"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "BBBBmmm.mmxxmmmm"
                               "dddddddddddddddd"
                               "mmmmmmmmmmmmmmmm"
                               "...mBmxx...mBmmm"
                               "mmmmmmmmmmBmmmmm"
                               "mmBmBBBm........"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm";

struct decoder {
    const uint8_t *bytes;
    size_t size, at; /* `at` passes `size` when the bytes run out */
    unsigned rex;
    bool short_operands, short_addresses;
};

static unsigned next_byte(struct decoder *decoder)
{
    return decoder->at++ < decoder->size ? decoder->bytes[decoder->at - 1] : 0;
}

HOT_IN_JAVA static int64_t next_signed(struct decoder *decoder, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)next_byte(decoder) << 8 * i;
    unsigned spare = size ? 64 - 8 * size : 0;
    return (int64_t)(value << spare) >> spare;
}

static char read_vector_opcode(struct decoder *decoder, unsigned escape)
{
    unsigned first = next_byte(decoder);
    unsigned map = escape == 0xc5 ? 1 : first & 7;
    decoder->at += escape == 0xc5 ? 0 : escape == 0xc4 ? 1 : 2;
    char form = two_byte[next_byte(decoder)];
    if (map == 1 && (form == 'B' || form == '.'))
        return form;
    return map == 3 ? 'B' : 'm';
}

static char read_opcode(struct decoder *decoder, struct x86_instruction *instruction)
{
    unsigned byte;
    while (one_byte[byte = next_byte(decoder)] == 'p') {
        decoder->rex = (byte & 0xf0) == 0x40 ? byte : 0;
        decoder->short_operands |= byte == 0x66;
        decoder->short_addresses |= byte == 0x67;
        instruction->repeated |= byte == 0xf2 || byte == 0xf3;
    }
    instruction->opcode = byte;
    if (one_byte[byte] == 'V') {
        instruction->opcode = X86_VECTOR;
        return read_vector_opcode(decoder, byte);
    }
    if (byte != 0x0f)
        return one_byte[byte];
    byte = next_byte(decoder);
    instruction->opcode = 0x0f00 | byte;
    decoder->at += byte == 0x38 || byte == 0x3a;
    return two_byte[byte];
}

static void read_modrm(struct decoder *decoder, struct x86_instruction *instruction)
{
    unsigned modrm = next_byte(decoder), mode = modrm >> 6, base = modrm & 7;
    instruction->has_modrm = true;
    instruction->direct = mode == 3;
    instruction->reg = (modrm >> 3 & 7) | (decoder->rex & 4) << 1;
    if (mode != 3 && base == X86_RSP) {
        unsigned sib = next_byte(decoder);
        instruction->indexed = (sib >> 3 & 7) != X86_RSP || (decoder->rex & 2);
        base = sib & 7;
    }
    bool absolute = mode == 0 && base == X86_RBP;
    instruction->base = absolute ? X86_NO_BASE : base | (decoder->rex & 1) << 3;
    instruction->pc_relative = (modrm & 0xc7) == X86_RBP;
    instruction->displacement_at = (unsigned)decoder->at;
    instruction->displacement = next_signed(decoder, absolute || mode == 2 ? 4 : mode == 1);
}

static unsigned immediate_size(const struct decoder *decoder, char form,
                               const struct x86_instruction *instruction)
{
    unsigned natural = decoder->short_operands && !instruction->wide ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'z':
    case 'Z':
        return natural;
    case 'v':
        return instruction->wide ? 8 : natural;
    case 'a':
        return decoder->short_addresses ? 4 : 8;
    case 't':
        return (instruction->reg & 7) > 1 ? 0 : instruction->opcode == 0xf6 ? 1 : natural;
    default:
        return 0;
    }
}

HOT_IN_JAVA bool x86_decode(const uint8_t *bytes, size_t size, struct x86_instruction *instruction)
{
    struct decoder decoder = {.bytes = bytes, .size = size};
    *instruction = (struct x86_instruction){.base = X86_NO_BASE};
    char form = read_opcode(&decoder, instruction);
    instruction->wide = decoder.rex & 8;
    instruction->reg = (instruction->opcode & 7) | (decoder.rex & 1) << 3;
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't')
        read_modrm(&decoder, instruction);
    instruction->immediate = next_signed(&decoder, immediate_size(&decoder, form, instruction));
    instruction->length = (unsigned)decoder.at;
    return form != 'x' && decoder.at <= size;
}

bool x86_decode_at(const struct cpu_reader *code, uint64_t pc, struct x86_instruction *instruction)
{
    uint8_t bytes[X86_MAX_LENGTH];
    size_t size = sizeof bytes, in_page = 4096 - pc % 4096;
    if (!code->read(code->data, pc, bytes, size)) {
        size = in_page;
        if (size >= sizeof bytes || !code->read(code->data, pc, bytes, size))
            return false;
    }
    return x86_decode(bytes, size, instruction);
}

bool cpu_follows_call(const struct cpu_reader *code, uint64_t pc, uint64_t *target)
{
    uint8_t bytes[7];
    struct x86_instruction call;
    /* Generated code may start a mapping with its call, so read no more than each length needs. */
    for (unsigned length = 2; length <= sizeof bytes; length++) {
        if (!code->read(code->data, pc - length, bytes, length))
            return false;
        if (x86_decode(bytes, length, &call) && call.length == length && x86_is_call(&call)) {
            *target = call.opcode == 0xe8 ? pc + (uint64_t)call.immediate : 0;
            return true;
        }
    }
    return false;
}
