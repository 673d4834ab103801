/* Reads bytes and HotSpot's variable-length numbers in order. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_STREAM_H
#define RUNTIMES_HOTSPOT_HANDLER_STREAM_H

#include "runtimes/hotspot/handler/vm.h"

/* Set `vm` and `address`; the rest starts as zero. */
struct vm_stream {
    const struct vm *vm;
    uint64_t address;
    bool failed, buffered;
    uint8_t block[64];
};

/* After a failure these give 0. */
uint8_t vm_stream_byte(struct vm_stream *stream);
uint32_t vm_stream_number(struct vm_stream *stream);
int32_t vm_stream_signed(struct vm_stream *stream);

#endif
