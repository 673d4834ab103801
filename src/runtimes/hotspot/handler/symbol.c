#include "runtimes/hotspot/handler/symbol.h"

#include "runtimes/hotspot/handler/scanner.h"

uint64_t pool_symbol(const struct vm *vm, uint64_t pool, uint64_t index)
{
    enum { TAG_UTF8 = 1 };
    const struct vm_layout *layout = vm->layout;
    if (index >= vm_field(vm, pool, layout->pool_length))
        return 0;
    uint64_t tags = vm_field(vm, pool, layout->pool_tags) + layout->bytes_data.offset;
    if (vm_number(vm, tags + index, 1) != TAG_UTF8)
        return 0;
    return vm_word(vm, pool + layout->pool_size + index * WORD);
}

static size_t length_of(const struct vm *vm, uint64_t symbol)
{
    return (uint16_t)vm_field(vm, symbol, vm->layout->symbol_length);
}

HOT_IN_JAVA uint64_t symbol_hash(const struct vm *vm, uint64_t symbol, uint64_t hash)
{
    /* Long names differ at their ends, where generated classes are numbered. */
    uint64_t words[32];
    size_t length = length_of(vm, symbol), size = length < sizeof words ? length : sizeof words;
    uint64_t end = symbol + vm->layout->symbol_body.offset + length;
    if (size == 0)
        return hash;
    words[(size - 1) / WORD] = 0;
    if (!sigwalk_read(vm->walk, end - size, words, size))
        return hash;
    for (size_t i = 0; i * WORD < size; i++)
        hash = hash_step(hash, words[i]);
    return hash;
}

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATES_END = 0xe000 };
enum { REPLACEMENT = 0xfffd, LONGEST_CHARACTER = 4 };

/* One UTF-16 unit. */
static uint32_t take_unit(struct vm_scanner *scanner)
{
    uint32_t unit = vm_scanner_byte(scanner);
    if (unit < 0x80)
        return unit;
    if (unit < 0xe0)
        return (unit & 0x1f) << 6 | (vm_scanner_byte(scanner) & 0x3f);
    unit = (unit & 0x0f) << 6 | (vm_scanner_byte(scanner) & 0x3f);
    return unit << 6 | (vm_scanner_byte(scanner) & 0x3f);
}

static uint32_t take_character(struct vm_scanner *scanner, uint64_t end)
{
    uint32_t unit = take_unit(scanner);
    if (unit >= HIGH_SURROGATE && unit < LOW_SURROGATE && scanner->address < end) {
        struct vm_scanner rest = *scanner;
        uint32_t low = take_unit(&rest);
        if (low >= LOW_SURROGATE && low < SURROGATES_END) {
            *scanner = rest;
            return 0x10000 + ((unit - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
        }
    }
    return unit == 0 || (unit >= HIGH_SURROGATE && unit < SURROGATES_END) ? REPLACEMENT : unit;
}

static size_t put_character(char *text, uint32_t character)
{
    static const uint8_t first_bits[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        text[i] = (char)(0x80 | (character & 0x3f));
    text[0] = (char)(first_bits[size] | character);
    return size;
}

/* Nearly every name is ASCII, and needs no more than this. */
static bool copy_ascii(const struct vm *vm, uint64_t address, char *text, size_t length)
{
    unsigned strays = 0;
    if (!vm_spend(vm, (uint32_t)length / WORD) || !sigwalk_read(vm->walk, address, text, length))
        return false;
    for (size_t i = 0; i < length; i++)
        strays |= (uint8_t)text[i] | ((uint8_t)text[i] - 1U);
    return strays < 0x80;
}

static size_t transcode(const struct vm *vm, uint64_t address, uint64_t end, char *text,
                        size_t size)
{
    struct vm_scanner scanner = {vm, .address = address};
    size_t length = 0;
    while (scanner.address < end && length + LONGEST_CHARACTER < size)
        length += put_character(text + length, take_character(&scanner, end));
    return scanner.failed ? 0 : length;
}

size_t symbol_copy(const struct vm *vm, uint64_t symbol, char *text, size_t size)
{
    uint64_t body = symbol + vm->layout->symbol_body.offset;
    size_t length = length_of(vm, symbol);
    if (length + LONGEST_CHARACTER >= size || !copy_ascii(vm, body, text, length))
        length = transcode(vm, body, body + length, text, size);
    text[length] = '\0';
    return length;
}

bool symbol_is(const struct vm *vm, uint64_t symbol, const char *text)
{
    struct vm_scanner scanner = {vm, .address = symbol + vm->layout->symbol_body.offset};
    size_t left = length_of(vm, symbol);
    for (; left > 0 && *text && vm_scanner_byte(&scanner) == (uint8_t)*text; left--)
        text++;
    return left == 0 && !*text;
}
