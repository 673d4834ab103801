/* Sequential reads from a source of CFI. After a failure every read gives 0. */
#ifndef WALK_CFI_CFI_SCANNER_H
#define WALK_CFI_CFI_SCANNER_H

#include "hot_code.h"
#include "walk/cfi/cfi.h"

#include <string.h>

enum {
    PE_ABSPTR = 0x00,
    PE_ULEB128 = 0x01,
    PE_UDATA2 = 0x02,
    PE_UDATA4 = 0x03,
    PE_UDATA8 = 0x04,
    PE_SIGNED = 0x08,
    PE_SLEB128 = 0x09,
    PE_SDATA2 = 0x0a,
    PE_SDATA4 = 0x0b,
    PE_SDATA8 = 0x0c,
    PE_FORMAT = 0x0f,
    PE_PCREL = 0x10,
    PE_TEXTREL = 0x20,
    PE_DATAREL = 0x30,
    PE_FUNCREL = 0x40,
    PE_ALIGNED = 0x50,
    PE_BASE = 0x70,
    PE_INDIRECT = 0x80,
    PE_OMIT = 0xff
};

struct cfi_scanner {
    struct cfi_source *source;
    uint64_t at, end;
    bool failed;
};

struct pointer_bases {
    uint64_t text, data, function;
};

uint8_t scanner_fetch_byte(struct cfi_scanner *scanner);

static inline uint8_t scanner_byte(struct cfi_scanner *scanner)
{
    uint64_t offset = scanner->at - scanner->source->address;
    if (offset >= scanner->source->size || scanner->at >= scanner->end)
        return scanner_fetch_byte(scanner);
    scanner->at++;
    return scanner->source->bytes[offset];
}

static inline void scanner_fail(struct cfi_scanner *scanner)
{
    scanner->failed = true;
    scanner->end = 0;
}

static inline bool source_spend(struct cfi_source *source)
{
    if (!source->budget)
        return false;
    source->budget--;
    return true;
}

uint64_t scanner_unsigned_by_byte(struct cfi_scanner *scanner, unsigned size);
uint64_t scanner_long_uleb(struct cfi_scanner *scanner);

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t scanner_unsigned(struct cfi_scanner *scanner, unsigned size)
{
    const struct cfi_source *source = scanner->source;
    uint64_t value, offset = scanner->at - source->address;
    if (offset >= source->size || source->size - offset < sizeof value ||
        scanner->at >= scanner->end || scanner->end - scanner->at < size)
        return scanner_unsigned_by_byte(scanner, size);
    memcpy(&value, source->bytes + offset, sizeof value);
    scanner->at += size;
    return value & UINT64_MAX >> (64 - 8 * size);
}

static inline uint64_t scanner_uleb(struct cfi_scanner *scanner)
{
    const struct cfi_source *source = scanner->source;
    uint64_t offset = scanner->at - source->address;
    if (offset >= source->size || scanner->at >= scanner->end || source->bytes[offset] >= 0x80)
        return scanner_long_uleb(scanner);
    scanner->at++;
    return source->bytes[offset];
}

uint64_t scanner_signed(struct cfi_scanner *scanner, unsigned size);
uint64_t scanner_sleb(struct cfi_scanner *scanner);
uint64_t scanner_pointer(struct cfi_scanner *scanner, unsigned encoding,
                         const struct pointer_bases *bases);
void scanner_skip(struct cfi_scanner *scanner, uint64_t size);

#endif
