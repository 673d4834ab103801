#include "runtimes/hotspot/handler/scanner.h"

HOT_IN_JAVA uint8_t vm_scanner_byte(struct vm_scanner *scanner)
{
    /* An aligned block never crosses into a page that may be unmapped. */
    size_t index = scanner->address % sizeof scanner->block;
    if (index == 0 || !scanner->buffered) {
        scanner->failed |=
            !vm_spend(scanner->vm, 4) || !sigwalk_read(scanner->vm->walk, scanner->address - index,
                                                       scanner->block, sizeof scanner->block);
        scanner->buffered = true;
    }
    scanner->address++;
    return scanner->failed ? 0 : scanner->block[index];
}

/* UNSIGNED5. From JDK 20 it leaves out the zero byte. */
HOT_IN_JAVA uint32_t vm_scanner_number(struct vm_scanner *scanner)
{
    enum { FIRST_HIGH_BYTE = 192, MAX_BYTES = 5, BITS_PER_BYTE = 6 };
    uint32_t excluded = scanner->vm->layout->version >= 20, number = 0;
    for (unsigned i = 0; i < MAX_BYTES; i++) {
        uint32_t byte = vm_scanner_byte(scanner);
        number += (byte - excluded) << (BITS_PER_BYTE * i);
        if (byte < FIRST_HIGH_BYTE)
            break;
    }
    return scanner->failed ? 0 : number;
}

int32_t vm_scanner_signed(struct vm_scanner *scanner)
{
    uint32_t number = vm_scanner_number(scanner);
    return (int32_t)((number >> 1) ^ -(number & 1));
}
