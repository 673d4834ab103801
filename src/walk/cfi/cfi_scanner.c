#include "walk/cfi/cfi_scanner.h"

HOT_IN_DECODE uint8_t scanner_fetch_byte(struct cfi_scanner *scanner)
{
    struct cfi_source *source = scanner->source;
    if (scanner->at >= scanner->end || !source->fetch || !source->fetch(source, scanner->at)) {
        scanner_fail(scanner);
        return 0;
    }
    return source->bytes[scanner->at++ - source->address];
}

HOT_IN_DECODE uint64_t scanner_unsigned_by_byte(struct cfi_scanner *scanner, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)scanner_byte(scanner) << 8 * i;
    return value;
}

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    return bits >= 64 ? value : (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

uint64_t scanner_signed(struct cfi_scanner *scanner, unsigned size)
{
    return sign_extend(scanner_unsigned(scanner, size), 8 * size);
}

HOT_IN_DECODE static uint64_t read_leb(struct cfi_scanner *scanner, unsigned *bits)
{
    enum { MAX_BITS = 7 * 16 }; /* ten bytes hold any value, but an assembler may pad */
    uint64_t value = 0;
    for (*bits = 7; *bits <= MAX_BITS; *bits += 7) {
        uint8_t byte = scanner_byte(scanner);
        if (*bits - 7 < 64)
            value |= (uint64_t)(byte & 0x7f) << (*bits - 7);
        if (byte < 0x80)
            return value;
    }
    scanner_fail(scanner);
    return 0;
}

HOT_IN_DECODE uint64_t scanner_long_uleb(struct cfi_scanner *scanner)
{
    unsigned bits;
    return read_leb(scanner, &bits);
}

HOT_IN_DECODE uint64_t scanner_sleb(struct cfi_scanner *scanner)
{
    unsigned bits;
    uint64_t value = read_leb(scanner, &bits);
    return sign_extend(value, bits);
}

HOT_IN_DECODE void scanner_skip(struct cfi_scanner *scanner, uint64_t size)
{
    if (scanner->at > scanner->end || size > scanner->end - scanner->at)
        scanner_fail(scanner);
    else
        scanner->at += size;
}

static uint64_t read_format(struct cfi_scanner *scanner, unsigned format)
{
    switch (format) {
    case PE_ABSPTR:
    case PE_SIGNED:
    case PE_UDATA8:
    case PE_SDATA8:
        return scanner_unsigned(scanner, 8);
    case PE_ULEB128:
        return scanner_uleb(scanner);
    case PE_SLEB128:
        return scanner_sleb(scanner);
    case PE_UDATA2:
    case PE_UDATA4:
        return scanner_unsigned(scanner, format == PE_UDATA2 ? 2 : 4);
    case PE_SDATA2:
    case PE_SDATA4:
        return scanner_signed(scanner, format == PE_SDATA2 ? 2 : 4);
    default:
        scanner_fail(scanner);
        return 0;
    }
}

HOT_IN_DECODE uint64_t scanner_pointer(struct cfi_scanner *scanner, unsigned encoding,
                                       const struct pointer_bases *bases)
{
    uint64_t here = scanner->at, base = 0;
    if (encoding == (PE_PCREL | PE_SDATA4)) /* as nearly all are */
        return here + scanner_signed(scanner, 4);
    switch (encoding & PE_BASE) {
    case PE_ABSPTR:
        break;
    case PE_PCREL:
        base = here;
        break;
    case PE_TEXTREL:
        base = bases->text;
        break;
    case PE_DATAREL:
        base = bases->data;
        break;
    case PE_FUNCREL:
        base = bases->function;
        break;
    case PE_ALIGNED:
        scanner_skip(scanner, -scanner->at & 7);
        break;
    default:
        scanner_fail(scanner);
    }
    uint64_t value = base + read_format(scanner, encoding & PE_FORMAT);
    if (encoding & PE_INDIRECT && !scanner->failed) {
        struct cfi_scanner target = {scanner->source, value, UINT64_MAX, false};
        value = scanner_unsigned(&target, 8);
        if (target.failed)
            scanner_fail(scanner);
    }
    return value;
}
