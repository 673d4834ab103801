#include "walk/cfi/cfi_stream.h"

#include <string.h>

uint8_t stream_fetch_byte(struct stream *stream)
{
    struct cfi_source *source = stream->source;
    if (stream->at >= stream->end || !source->fetch || !source->fetch(source, stream->at)) {
        stream_fail(stream);
        return 0;
    }
    return source->bytes[stream->at++ - source->address];
}

uint64_t stream_unsigned(struct stream *stream, unsigned size)
{
    const struct cfi_source *source = stream->source;
    uint64_t value = 0, offset = stream->at - source->address;
    if (offset < source->size && source->size - offset >= 8 && stream->at < stream->end &&
        stream->end - stream->at >= size) {
        memcpy(&value, source->bytes + offset, 8);
        stream->at += size;
        return value & UINT64_MAX >> (64 - 8 * size);
    }
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)stream_byte(stream) << 8 * i;
    return value;
}

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    return bits >= 64 ? value : (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

uint64_t stream_signed(struct stream *stream, unsigned size)
{
    return sign_extend(stream_unsigned(stream, size), 8 * size);
}

static uint64_t read_leb(struct stream *stream, unsigned *bits)
{
    enum { MAX_BITS = 7 * 16 }; /* ten bytes hold any value, but an assembler may pad */
    uint64_t value = 0;
    for (*bits = 7; *bits <= MAX_BITS; *bits += 7) {
        uint8_t byte = stream_byte(stream);
        if (*bits - 7 < 64)
            value |= (uint64_t)(byte & 0x7f) << (*bits - 7);
        if (byte < 0x80)
            return value;
    }
    stream_fail(stream);
    return 0;
}

uint64_t stream_uleb(struct stream *stream)
{
    unsigned bits;
    return read_leb(stream, &bits);
}

uint64_t stream_sleb(struct stream *stream)
{
    unsigned bits;
    uint64_t value = read_leb(stream, &bits);
    return sign_extend(value, bits);
}

void stream_skip(struct stream *stream, uint64_t size)
{
    if (stream->at > stream->end || size > stream->end - stream->at)
        stream_fail(stream);
    else
        stream->at += size;
}

static uint64_t read_format(struct stream *stream, unsigned format)
{
    switch (format) {
    case PE_ABSPTR:
    case PE_SIGNED:
    case PE_UDATA8:
    case PE_SDATA8:
        return stream_unsigned(stream, 8);
    case PE_ULEB128:
        return stream_uleb(stream);
    case PE_SLEB128:
        return stream_sleb(stream);
    case PE_UDATA2:
    case PE_UDATA4:
        return stream_unsigned(stream, format == PE_UDATA2 ? 2 : 4);
    case PE_SDATA2:
    case PE_SDATA4:
        return stream_signed(stream, format == PE_SDATA2 ? 2 : 4);
    default:
        stream_fail(stream);
        return 0;
    }
}

uint64_t stream_pointer(struct stream *stream, unsigned encoding, const struct pointer_bases *bases)
{
    uint64_t base = 0;
    switch (encoding & PE_BASE) {
    case PE_ABSPTR:
        break;
    case PE_PCREL:
        base = stream->at;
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
        stream_skip(stream, -stream->at & 7);
        break;
    default:
        stream_fail(stream);
    }
    uint64_t value = base + read_format(stream, encoding & PE_FORMAT);
    if (encoding & PE_INDIRECT && !stream->failed) {
        struct stream target = {stream->source, value, UINT64_MAX, false};
        value = stream_unsigned(&target, 8);
        if (target.failed)
            stream_fail(stream);
    }
    return value;
}
