/* Reads bytes and HotSpot's variable-length numbers in order. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_SCANNER_H
#define RUNTIMES_HOTSPOT_HANDLER_SCANNER_H

#include "runtimes/hotspot/handler/vm.h"

/* Set `vm` and `address`; the rest starts as zero. */
struct vm_scanner {
    const struct vm *vm;
    uint64_t address;
    bool failed, buffered;
    uint8_t block[64];
};

/* After a failure these give 0. */
uint8_t vm_scanner_byte(struct vm_scanner *scanner);
uint32_t vm_scanner_number(struct vm_scanner *scanner);
int32_t vm_scanner_signed(struct vm_scanner *scanner);

#endif
