/* The ELF file under audit. */
#ifndef CHECK_BINARY_H
#define CHECK_BINARY_H

#include <gelf.h>
#include <stdbool.h>

struct binary {
    int fd;
    Elf *elf;
};

/* Addresses within the ELF file; `end` is excluded. */
struct range {
    uint64_t start, end;
};

/* Returns NULL, or why the file cannot be audited. Close it in either case. */
const char *binary_open(struct binary *binary, const char *path);
void binary_close(struct binary *binary);

/* The section's name, or "". */
const char *binary_section_name(const struct binary *binary, const GElf_Shdr *header);
bool binary_find_section(const struct binary *binary, const char *name, GElf_Shdr *header);

/* The first segment of this type; for PT_LOAD, the one that holds `address`. */
bool binary_find_segment(const struct binary *binary, uint32_t type, uint64_t address,
                         GElf_Phdr *header);

#endif
