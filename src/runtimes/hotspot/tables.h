/* The tables in which HotSpot describes itself to debuggers. */
#ifndef RUNTIMES_HOTSPOT_TABLES_H
#define RUNTIMES_HOTSPOT_TABLES_H

#include <stdbool.h>
#include <stdint.h>

struct vm_tables {
    const char *members, *types; /* null while the library is being loaded */
    uint64_t member_stride, member_class, member_name, member_type, member_offset, member_address;
    uint64_t type_stride, type_name, type_size;
    const char *constants;
    uint64_t constant_stride, constant_name, constant_value;
};

struct vm_member {
    uint64_t offset;
    uint64_t address; /* of a static member */
    uint64_t size;    /* 0 when the tables do not say */
};

/* Returns NULL, or the name of a symbol that the library lacks. */
const char *vm_tables_open(void *library, struct vm_tables *tables);

/* Finds the first that exists of `names`, such as "nmethod::_method CompiledMethod::_method". */
bool vm_tables_member(const struct vm_tables *tables, const char *names, struct vm_member *member);

/* The same for types; 0 when there is none. */
uint64_t vm_tables_size(const struct vm_tables *tables, const char *names);

bool vm_tables_constant(const struct vm_tables *tables, const char *name, int32_t *value);

#endif
