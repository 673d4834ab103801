/* The tables in which HotSpot describes itself to debuggers. */
#ifndef RUNTIMES_HOTSPOT_TABLES_H
#define RUNTIMES_HOTSPOT_TABLES_H

#include <sigwalk/runtime.h>

struct vm_tables {
    const char *members, *types; /* null while the library is being loaded */
    uint64_t member_stride, member_class, member_name, member_type, member_offset, member_address;
    uint64_t type_stride, type_name, type_size;
    const char *constants;
    uint64_t constant_stride, constant_name, constant_value;
    /* For a JVM in another process; else NULL. */
    struct sigwalk_walk *walk;
    char *copy;
};

struct vm_member {
    uint64_t offset;
    uint64_t address; /* of a static member */
    uint64_t size;    /* 0 when the tables do not say */
};

/* Returns NULL, or the name of a symbol that the library lacks. */
const char *vm_tables_open(void *library, struct vm_tables *tables);

/* The same for the libjvm that a walk of another process has met. False if its tables are not
 * sound, as while it is being loaded. Either way, free the copy before the callback returns. */
bool vm_tables_copy(struct sigwalk_walk *walk, uint32_t module, struct vm_tables *tables);
void vm_tables_free_copy(struct vm_tables *tables);

/* The symbol at `index` among those that fill the struct, and its place there. NULL past the last.
 */
const char *vm_tables_export(size_t index, size_t *place);

/* Read the JVM's memory at an address that its tables have given. `tables` is NULL for our own. */
bool vm_tables_load(const struct vm_tables *tables, uint64_t address, void *buffer, size_t size);
bool vm_tables_text(const struct vm_tables *tables, uint64_t address, char *text, size_t size);

/* Finds the first that exists of `names`, such as "nmethod::_method CompiledMethod::_method". */
bool vm_tables_member(const struct vm_tables *tables, const char *names, struct vm_member *member);

/* The same for types; 0 when there is none. */
uint64_t vm_tables_size(const struct vm_tables *tables, const char *names);

bool vm_tables_constant(const struct vm_tables *tables, const char *name, int32_t *value);

#endif
