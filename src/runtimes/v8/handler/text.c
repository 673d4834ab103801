#include "runtimes/v8/handler/text.h"

#include <string.h>

/* The bits of a string's type. */
enum { SEQUENTIAL, CONS, EXTERNAL, SLICED, THIN = 5, FORM_MASK = 7, ONE_BYTE = 8, UNCACHED = 16 };

enum {
    SECOND_FIELD = STRING_DATA + V8_WORD,
    MAX_LINKS = 4,
    MAX_PENDING = 64,
    PIECE_WORK = 256,
    MAX_PIECES = 1024,
    LONGEST_UTF8 = 4,
    REPLACEMENT = 0xfffd
};

static uint32_t length_of(const struct v8_view *view, struct v8_object string)
{
    return is_string(string) ? v8_u32(view, string.address + STRING_LENGTH) : UINT32_MAX;
}

bool v8_characters_of(struct v8_view *view, uint64_t value, struct v8_characters *characters)
{
    struct v8_object string = v8_object_of(view, value);
    uint64_t count = length_of(view, string), skipped = 0;
    for (unsigned i = 0; i < MAX_LINKS && is_string(string); i++) {
        int32_t form = string.type & FORM_MASK;
        uint32_t width = string.type & ONE_BYTE ? 1 : 2;
        /* This also refuses a cons string that has not been flattened into its first part. */
        if (skipped + count > length_of(view, string))
            return false;
        if (form == SEQUENTIAL || form == EXTERNAL) {
            uint64_t data = form == SEQUENTIAL       ? string.address + STRING_DATA
                            : string.type & UNCACHED ? 0
                                                     : v8_word(view, string.address + SECOND_FIELD);
            *characters = (struct v8_characters){data + skipped * width, (uint32_t)count, width};
            return data;
        }
        if (form == SLICED)
            skipped += v8_word(view, string.address + SECOND_FIELD) >> 32;
        string = v8_object_of(view, v8_word(view, string.address + STRING_DATA));
    }
    return false;
}

struct utf8_output {
    char *next;
    const char *full;
    uint32_t high_surrogate;
    bool is_cut;
};

static void put_code_point(struct utf8_output *out, uint32_t code)
{
    unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    if ((out->is_cut |= out->next >= out->full))
        return;
    *out->next++ = (char)(following ? 0xff80U >> following | code >> 6 * following : code);
    while (following--)
        *out->next++ = (char)(0x80 | (code >> 6 * following & 0x3f));
}

static void put_unit(struct utf8_output *out, uint32_t unit)
{
    uint32_t high = out->high_surrogate;
    bool is_low = unit >> 10 == 0xdc00 >> 10;
    out->high_surrogate = unit >> 10 == 0xd800 >> 10 ? unit : 0;
    if (high)
        put_code_point(out, is_low ? 0x10000 + (high % 1024 << 10) + unit % 1024 : REPLACEMENT);
    if (!out->high_surrogate && !(high && is_low))
        put_code_point(out, unit && !is_low ? unit : REPLACEMENT);
}

static bool put_characters(struct v8_view *view, struct v8_characters from, struct utf8_output *out)
{
    struct v8_bytes bytes;
    v8_bytes_begin(&bytes, view,
                   (struct v8_array){from.address, (uint64_t)from.count * from.width});
    while (v8_bytes_remain(&bytes) && !out->is_cut) {
        uint32_t unit = v8_next_byte(&bytes);
        put_unit(out, from.width == 2 ? unit | (uint32_t)v8_next_byte(&bytes) << 8 : unit);
    }
    return !bytes.has_failed;
}

bool v8_text_read(struct v8_view *view, uint64_t value, char *text, size_t size)
{
    struct utf8_output out = {text, text + size - LONGEST_UTF8 - sizeof "...", 0, false};
    uint64_t pending[MAX_PENDING] = {value};
    size_t count = 1;
    for (size_t pieces = 0; count && !out.is_cut; pieces++) {
        struct v8_characters characters;
        struct v8_object string = v8_object_of(view, pending[--count]);
        if (!is_string(string) || pieces == MAX_PIECES || !v8_spend(view, PIECE_WORK))
            return false;
        if ((string.type & FORM_MASK) == CONS && count + 2 <= MAX_PENDING) {
            pending[count++] = v8_word(view, string.address + SECOND_FIELD);
            pending[count++] = v8_word(view, string.address + STRING_DATA);
        } else if (!v8_characters_of(view, string.address + 1, &characters) ||
                   !put_characters(view, characters, &out)) {
            return false;
        }
    }
    if (out.high_surrogate)
        put_code_point(&out, REPLACEMENT);
    *out.next = '\0';
    if (out.is_cut)
        memcpy(out.next, "...", sizeof "...");
    return true;
}
