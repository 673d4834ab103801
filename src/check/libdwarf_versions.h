/* The calls that libdwarf changed when it went from dates, such as 20210528, to version numbers. */
#ifndef CHECK_LIBDWARF_VERSIONS_H
#define CHECK_LIBDWARF_VERSIONS_H

#include <libdwarf/libdwarf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int open_dwarf(int fd, Dwarf_Debug *debug, Dwarf_Error *error);
void close_dwarf(Dwarf_Debug debug);

int64_t offset_of_rule(const Dwarf_Regtable_Entry3 *rule);
const uint8_t *expression_of_rule(const Dwarf_Regtable_Entry3 *rule);
size_t expression_size_of_rule(const Dwarf_Regtable_Entry3 *rule);

/* False if the row that holds `pc` is the last. */
bool find_next_row(Dwarf_Fde fde, Dwarf_Addr pc, Dwarf_Addr *next);

/* The opcodes of an FDE's instructions, to free(). NULL if they cannot be read. */
uint8_t *list_opcodes(Dwarf_Cie cie, Dwarf_Fde fde, size_t *count);

#endif
