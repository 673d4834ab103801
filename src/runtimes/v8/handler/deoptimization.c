#include "runtimes/v8/handler/deoptimization.h"

static uint32_t next_number(struct v8_bytes *bytes, uint32_t size)
{
    uint64_t number = 0;
    for (uint32_t i = 0; i < size; i++)
        number |= (uint64_t)v8_next_byte(bytes) << 8 * i;
    return (uint32_t)number;
}

/* The table follows the instructions. Maglev's has a longer head, and one more byte in each entry.
 * An exit's index and offset are stored with 1 added. */
bool v8_safepoint_find(struct v8_view *view, uint32_t offset, struct v8_safepoint *safepoint)
{
    enum { MAGLEV_HEAD_SIZE = 16 };
    uint64_t table = view->code.start + view->code.size;
    uint64_t head = table + view->layout->safepoint_count;
    uint32_t count = v8_u32(view, head), sizes = v8_u32(view, head + 4);
    uint32_t pc_size = sizes >> 4 & 7, index_size = sizes >> 7 & 7;
    uint32_t rest_size = (sizes >> 1 & 7) + v8_is_maglev(view);
    bool has_exits = sizes & 1;
    struct v8_bytes bytes;
    v8_bytes_begin(&bytes, view,
                   (struct v8_array){v8_is_maglev(view) ? table + MAGLEV_HEAD_SIZE : head + 8,
                                     (uint64_t)count * (2 * pc_size + index_size + rest_size)});
    while (has_exits && v8_bytes_remain(&bytes)) {
        safepoint->return_offset = next_number(&bytes, pc_size);
        safepoint->exit = (int32_t)(next_number(&bytes, index_size) - 1);
        if (next_number(&bytes, pc_size) == offset + 1 || safepoint->return_offset == offset)
            return !bytes.has_failed;
        next_number(&bytes, rest_size);
    }
    return false;
}

/* A translation is a list of operations. A run that equals the one in the same place of an earlier
 * translation, its basis, is stored as only its length. */
struct translation {
    const struct v8_layout *layout;
    struct v8_bytes own, basis;
    uint64_t shared_left;  /* operations still to come from the basis */
    uint64_t basis_behind; /* those of the basis to skip before the next */
};

enum { MAX_OPERANDS = 6, INTERPRETED_OPCODES = 2, JAVASCRIPT_OPCODES = 4 };

struct operation {
    uint8_t opcode;
    uint64_t operands[MAX_OPERANDS];
};

static int32_t signed_operand(uint64_t bits)
{
    int32_t magnitude = (int32_t)(bits >> 1 & INT32_MAX);
    return bits & 1 ? -magnitude : magnitude;
}

static bool read_operation(const struct v8_layout *layout, struct v8_bytes *bytes,
                           struct operation *operation)
{
    uint8_t opcode = v8_next_byte(bytes);
    *operation = (struct operation){.opcode = opcode};
    for (int i = 0;
         opcode < layout->translation_opcodes && i < layout->translation_operands[opcode] - '0';
         i++)
        operation->operands[i] = v8_next_varint(bytes);
    return !bytes->has_failed;
}

static bool next_operation(struct translation *from, struct operation *operation)
{
    /* The last opcode has a run's length as its operand, and bytes past it are short runs. */
    uint8_t run = from->layout->translation_opcodes - 1;
    if (!from->shared_left) {
        if (!read_operation(from->layout, &from->own, operation))
            return false;
        if (operation->opcode < run) {
            from->basis_behind++;
            return true;
        }
        from->shared_left =
            operation->opcode == run ? operation->operands[0] : operation->opcode - run - 1U;
    }
    for (; from->basis_behind; from->basis_behind--)
        if (!read_operation(from->layout, &from->basis, operation))
            return false;
    from->shared_left--;
    return read_operation(from->layout, &from->basis, operation);
}

static struct v8_array bytes_from(struct v8_array bytes, uint64_t start)
{
    return (struct v8_array){bytes.data + start, start < bytes.length ? bytes.length - start : 0};
}

size_t v8_translation_read(struct v8_view *view, struct v8_array data, uint32_t exit,
                           struct v8_call *calls, size_t capacity)
{
    enum { ENTRY_SIZE = 3, ENTRY_TRANSLATION = 1, BASIS_DISTANCE = 0, JAVASCRIPT_FRAMES = 2 };
    struct v8_array all = v8_byte_array_of(view, v8_element(view, data, 0));
    uint64_t entry = view->layout->deopt_shared + DEOPT_ENTRIES + (uint64_t)exit * ENTRY_SIZE;
    uint64_t start = v8_element(view, data, entry + ENTRY_TRANSLATION) >> 32;
    struct translation from;
    struct operation operation;
    from.layout = view->layout;
    from.shared_left = 0;
    from.basis_behind = 1;
    v8_bytes_begin(&from.own, view, bytes_from(all, start));
    if (entry >= data.length || !read_operation(from.layout, &from.own, &operation))
        return 0;
    v8_bytes_begin(&from.basis, view, bytes_from(all, start - operation.operands[BASIS_DISTANCE]));
    size_t count = 0;
    for (int32_t left = signed_operand(operation.operands[JAVASCRIPT_FRAMES]); left > 0;) {
        if (count == capacity || !next_operation(&from, &operation))
            return 0;
        left -= operation.opcode < JAVASCRIPT_OPCODES;
        if (operation.opcode < INTERPRETED_OPCODES)
            calls[count++] = (struct v8_call){(uint32_t)signed_operand(operation.operands[1]),
                                              signed_operand(operation.operands[0])};
    }
    return count;
}
