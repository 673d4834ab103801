#include "runtimes/hotspot/tables.h"

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

#define EXPORT(member, symbol)                                                                     \
    {                                                                                              \
        offsetof(struct vm_tables, member), "gHotSpotVM" symbol                                    \
    }

static const struct {
    size_t place;
    char symbol[40];
} exports[] = {
    EXPORT(members, "Structs"),
    EXPORT(member_stride, "StructEntryArrayStride"),
    EXPORT(member_class, "StructEntryTypeNameOffset"),
    EXPORT(member_name, "StructEntryFieldNameOffset"),
    EXPORT(member_type, "StructEntryTypeStringOffset"),
    EXPORT(member_offset, "StructEntryOffsetOffset"),
    EXPORT(member_address, "StructEntryAddressOffset"),
    EXPORT(types, "Types"),
    EXPORT(type_stride, "TypeEntryArrayStride"),
    EXPORT(type_name, "TypeEntryTypeNameOffset"),
    EXPORT(type_size, "TypeEntrySizeOffset"),
    EXPORT(constants, "IntConstants"),
    EXPORT(constant_stride, "IntConstantEntryArrayStride"),
    EXPORT(constant_name, "IntConstantEntryNameOffset"),
    EXPORT(constant_value, "IntConstantEntryValueOffset"),
};

const char *vm_tables_export(size_t index, size_t *place)
{
    if (index >= sizeof exports / sizeof exports[0])
        return NULL;
    *place = exports[index].place;
    return exports[index].symbol;
}

const char *vm_tables_open(void *library, struct vm_tables *tables)
{
    *tables = (struct vm_tables){0};
    for (size_t i = 0; i < sizeof exports / sizeof exports[0]; i++) {
        const void *variable = dlsym(library, exports[i].symbol);
        if (!variable)
            return exports[i].symbol;
        memcpy((char *)tables + exports[i].place, variable, sizeof(uint64_t));
    }
    if (!tables->member_stride || !tables->type_stride || !tables->types ||
        !tables->constant_stride || !tables->constants)
        tables->members = NULL;
    return NULL;
}

static const char *text_at(const char *entry, uint64_t offset)
{
    return *(const char *const *)(entry + offset);
}

static uint64_t number_at(const char *entry, uint64_t offset)
{
    return *(const uint64_t *)(entry + offset);
}

/* What follows `prefix` in `text`, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    if (!text || *text != *prefix)
        return NULL;
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) ? NULL : text + length;
}

static bool ends_name(const char *rest)
{
    return rest && (*rest == ' ' || !*rest);
}

static const char *next_name(const char *names)
{
    return after(strchr(names, ' '), " ");
}

uint64_t vm_tables_size(const struct vm_tables *tables, const char *names)
{
    for (; names; names = next_name(names)) {
        const char *name;
        for (const char *entry = tables->types; (name = text_at(entry, tables->type_name));
             entry += tables->type_stride) {
            if (ends_name(after(names, name)))
                return number_at(entry, tables->type_size);
        }
    }
    return 0;
}

static uint64_t size_of_type(const struct vm_tables *tables, const char *type)
{
    if (type && strchr(type, '*'))
        return sizeof(void *);
    /* "unsigned short" is as wide as its last word. */
    const char *space = type ? strrchr(type, ' ') : NULL;
    return vm_tables_size(tables, space ? space + 1 : type);
}

bool vm_tables_member(const struct vm_tables *tables, const char *names, struct vm_member *member)
{
    for (; names; names = next_name(names)) {
        const char *class;
        for (const char *entry = tables->members; (class = text_at(entry, tables->member_class));
             entry += tables->member_stride) {
            const char *name = after(after(names, class), "::");
            const char *field = text_at(entry, tables->member_name);
            if (!name || !field || !ends_name(after(name, field)))
                continue;
            member->offset = number_at(entry, tables->member_offset);
            member->address = number_at(entry, tables->member_address);
            member->size = size_of_type(tables, text_at(entry, tables->member_type));
            return true;
        }
    }
    return false;
}

bool vm_tables_constant(const struct vm_tables *tables, const char *name, int32_t *value)
{
    const char *text;
    for (const char *entry = tables->constants; (text = text_at(entry, tables->constant_name));
         entry += tables->constant_stride) {
        if (strcmp(text, name) == 0) {
            *value = *(const int32_t *)(entry + tables->constant_value);
            return true;
        }
    }
    return false;
}
