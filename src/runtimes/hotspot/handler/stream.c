#include "runtimes/hotspot/handler/stream.h"

HOT_IN_JAVA uint8_t vm_stream_byte(struct vm_stream *stream)
{
    /* An aligned block never crosses into a page that may be unmapped. */
    size_t index = stream->address % sizeof stream->block;
    if (index == 0 || !stream->buffered) {
        stream->failed |=
            !vm_spend(stream->vm, 4) || !sigwalk_read(stream->vm->walk, stream->address - index,
                                                      stream->block, sizeof stream->block);
        stream->buffered = true;
    }
    stream->address++;
    return stream->failed ? 0 : stream->block[index];
}

/* UNSIGNED5. From JDK 20 it leaves out the zero byte. */
HOT_IN_JAVA uint32_t vm_stream_number(struct vm_stream *stream)
{
    enum { FIRST_HIGH_BYTE = 192, MAX_BYTES = 5, BITS_PER_BYTE = 6 };
    uint32_t excluded = stream->vm->layout->version >= 20, number = 0;
    for (unsigned i = 0; i < MAX_BYTES; i++) {
        uint32_t byte = vm_stream_byte(stream);
        number += (byte - excluded) << (BITS_PER_BYTE * i);
        if (byte < FIRST_HIGH_BYTE)
            break;
    }
    return stream->failed ? 0 : number;
}

int32_t vm_stream_signed(struct vm_stream *stream)
{
    uint32_t number = vm_stream_number(stream);
    return (int32_t)((number >> 1) ^ -(number & 1));
}
