/* Machine code as text. Bytes that are not known to be instructions are never shown as such. */
#ifndef REPORT_DISASSEMBLE_H
#define REPORT_DISASSEMBLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct instruction {
    uint64_t address, end;
    uint64_t target; /* of a direct call or jump, else 0 */
    bool is_data;    /* stands for a run of bytes that could not be decoded */
    char *text;
};

bool can_disassemble(uint16_t machine);

/* Returns the `struct instruction`s of one function, which cover all of its bytes. */
GArray *disassemble(uint16_t machine, const uint8_t *code, size_t size, uint64_t address);

#endif
