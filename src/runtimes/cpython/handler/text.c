#include "runtimes/cpython/handler/text.h"

/* The bits of `state`, from `kind` up. */
enum { KIND_MASK = 7, IS_COMPACT = 8, IS_ASCII = 16 };

enum { LONGEST_UTF8 = 4, REPLACEMENT = 0xfffd, CHUNK_SIZE = 256 };

struct characters {
    uint64_t address, count;
    unsigned width;
};

/* code.replace() accepts a subclass, as a name or a file. */
static bool is_string_type(const struct vm *vm, uint64_t type)
{
    enum { UNICODE_SUBCLASS = 1 << 28 };
    uint64_t flags;
    return type == vm->layout->string_type.address ||
           (sigwalk_read_word(vm->walk, type_name_field(vm->layout, type) + TYPE_FLAGS, &flags) &&
            flags & UNICODE_SUBCLASS);
}

static bool find_characters(const struct vm *vm, const struct copies *copies, uint64_t address,
                            struct characters *found)
{
    const struct python_offsets *at = &vm->layout->at;
    uint8_t header[MAX_HEADER_SIZE];
    if (!copies_read(copies, address, header, at->string.ascii_data) ||
        !is_string_type(vm, word_in(header, at->object.type)))
        return false;
    uint32_t state = (uint32_t)int_in(header, at->string.state) >> at->string.kind_shift;
    bool is_short = state & IS_COMPACT && state & IS_ASCII;
    *found =
        (struct characters){address + (is_short ? at->string.ascii_data : at->string.wide_data),
                            word_in(header, at->string.length), state & KIND_MASK};
    return (found->width == 1 || found->width == 2 || found->width == 4) &&
           (state & IS_COMPACT ||
            copies_read(copies, found->address, &found->address, sizeof found->address));
}

/* A lone surrogate stands for a byte of a file's name that was not UTF-8. */
static char *put_utf8(char *next, uint32_t code)
{
    if (!code || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        code = REPLACEMENT;
    if (code < 0x80) {
        *next = (char)code;
        return next + 1;
    }
    unsigned following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *next++ = (char)(0xff80U >> following | code >> 6 * following);
    while (following--)
        *next++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return next;
}

static uint32_t character_in(const uint8_t *bytes, unsigned width)
{
    if (width == 1)
        return *bytes;
    return width == 2 ? (uint32_t)(bytes[0] | bytes[1] << 8) : (uint32_t)int_in(bytes, 0);
}

bool text_read(const struct vm *vm, const struct copies *copies, uint64_t address, char *text,
               size_t size)
{
    struct characters left;
    if (!find_characters(vm, copies, address, &left))
        return false;
    const char *full = text + size - LONGEST_UTF8 - sizeof "...";
    while (left.count && text < full) {
        uint8_t chunk[CHUNK_SIZE];
        size_t count = left.count < CHUNK_SIZE / left.width ? left.count : CHUNK_SIZE / left.width;
        if (!copies_read(copies, left.address, chunk, count * left.width))
            return false;
        for (size_t i = 0; i < count && text < full; i++, left.count--)
            text = put_utf8(text, character_in(chunk + i * left.width, left.width));
        left.address += count * left.width;
    }
    if (left.count)
        memcpy(text, "...", sizeof "...");
    else
        *text = '\0';
    return true;
}
