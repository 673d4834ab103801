#include "runtimes/v8/handler/code.h"

#include <string.h>

enum { PAGE = 4096, LARGEST_CODE = 8 << 20, HEADER_WORDS = 2, KIND_MASK = 15 };

static uint64_t resolved(const struct v8_view *view, uint64_t value)
{
    return v8_object_of(view, value).address;
}

/* Instructions follow a header, which points to their Code, which points back. While the collector
 * moves them, the pc and the Code may each be of either place. */
static bool read_header(struct v8_view *view, uint64_t header, uint64_t code_value)
{
    enum { HEADER_WORK = 512, LARGEST_HEADER = 64 };
    uint64_t code = v8_spend(view, HEADER_WORK) ? v8_typed(view, code_value, view->types->code) : 0;
    if (!code)
        return false;
    uint64_t stream = v8_word(view, code + CODE_INSTRUCTION_STREAM);
    uint64_t start = v8_word(view, code + CODE_INSTRUCTION_START);
    uint32_t size = v8_u32(view, code + view->layout->code_size);
    uint32_t kind = v8_u32(view, code + view->layout->code_flags) & KIND_MASK;
    if (stream != header + 1 &&
        (!resolved(view, stream) || resolved(view, stream) != resolved(view, header + 1)))
        return false;
    /* Both places are aligned alike. */
    view->code = (struct v8_code){code, header + (start - header) % LARGEST_HEADER, size, kind};
    return true;
}

bool v8_code_find(struct v8_view *view, uint64_t pc)
{
    uint64_t words[PAGE / V8_WORD];
    if (pc - view->code.start < view->code.size)
        return true;
    for (uint64_t end = pc / sizeof(uint64_t[HEADER_WORDS]) * sizeof(uint64_t[HEADER_WORDS]), page;
         pc - end < LARGEST_CODE; end = page) {
        page = (end - 1) / PAGE * PAGE;
        if (!v8_spend(view, PAGE / 16) || !sigwalk_read(view->walk, page, words, end - page))
            return false;
        for (size_t i = (end - page) / V8_WORD; i > 0;) {
            i -= HEADER_WORDS;
            if (is_pointer(words[i + 1]) && is_pointer(words[i] | 1) &&
                read_header(view, page + i * V8_WORD, words[i + 1]))
                return pc - view->code.start < view->code.size;
        }
    }
    return false;
}

bool v8_position_find(struct v8_view *view, uint64_t table, int32_t offset,
                      struct v8_position *position)
{
    struct v8_bytes bytes;
    v8_bytes_begin(&bytes, view, v8_byte_array_of(view, table));
    uint64_t bits = 0;
    /* An entry is two differences, each with its sign in the low bit. That of the first only marks
     * a statement. Offsets start at -1, which stands for the function's entry. */
    for (int64_t reached = -1; v8_bytes_remain(&bytes);) {
        reached += (uint32_t)v8_next_varint(&bytes) >> 1;
        if (reached > offset)
            break;
        uint64_t change = v8_next_varint(&bytes);
        bits += change & 1 ? ~(change >> 1) : change >> 1;
    }
    *position = v8_position_of(bits);
    return !bytes.has_failed;
}

/* Returns the size of the next bytecode, with any prefix, or 0. */
static uint32_t skip_bytecode(const struct v8_layout *layout, struct v8_bytes *bytes)
{
    enum { WIDE, EXTRA_WIDE };
    uint8_t first = v8_next_byte(bytes);
    uint32_t has_prefix = first <= EXTRA_WIDE, added = !has_prefix ? 0 : first == WIDE ? 1 : 3;
    uint8_t opcode = has_prefix ? v8_next_byte(bytes) : first;
    if (opcode >= layout->bytecode_count)
        return 0;
    uint32_t size = (uint32_t)(layout->bytecode_sizes[opcode] - '0') +
                    added * (uint32_t)(layout->scaled_operands[opcode] - '0');
    for (uint32_t i = 1; i < size; i++)
        v8_next_byte(bytes);
    return bytes->has_failed ? 0 : has_prefix + size;
}

/* The table has the length of the prologue, and then that of each bytecode's machine code. */
bool v8_bytecode_offset_find(struct v8_view *view, uint64_t table, uint64_t bytecode,
                             uint32_t code_offset, int32_t *offset)
{
    struct v8_bytes lengths, bytecodes;
    v8_bytes_begin(&lengths, view, v8_byte_array_of(view, table));
    v8_bytes_begin(&bytecodes, view,
                   (struct v8_array){bytecode + view->layout->bytecode_data,
                                     v8_field(view, bytecode, ARRAY_LENGTH) >> 32});
    *offset = -1;
    uint32_t size = 1;
    for (uint64_t end = v8_next_varint(&lengths); end <= code_offset && v8_bytes_remain(&lengths);
         end += v8_next_varint(&lengths)) {
        *offset += (int32_t)size;
        if (!(size = skip_bytecode(view->layout, &bytecodes)))
            return false;
    }
    return !lengths.has_failed;
}
