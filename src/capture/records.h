/* The parts of records that both the reader and the appender know, in decoded form. */
#ifndef CAPTURE_RECORDS_H
#define CAPTURE_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A string of a record. It has no terminator, and need not be valid UTF-8. */
struct record_text {
    const char *bytes;
    size_t size;
};

/* An ELF file as a process loaded it. */
struct recorded_module {
    struct record_text path, build_id;
    uint64_t bias, start, end;
    uint64_t file_size, modified_ns;
};

/* The code that a SYMBOLS record names: an ELF file, or the generated code of one stream. */
struct symbols_subject {
    bool is_generated_code;
    struct recorded_module module;
    uint32_t pid, stream;
    uint64_t quality; /* of the names: 1 from a symbol table, 2 from DWARF */
};

#endif
