/* Copies the tables of a JVM in another process, with each string that they point to. */
#include "runtimes/hotspot/tables.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ROWS = 8192, MAX_ROW_SIZE = 128, MAX_TEXT_SIZE = 256, COPY_SIZE = 2 << 20 };

struct copier {
    struct sigwalk_walk *walk;
    char *next, *end;
};

bool vm_tables_load(const struct vm_tables *tables, uint64_t address, void *buffer, size_t size)
{
    if (tables && tables->walk)
        return sigwalk_read(tables->walk, address, buffer, size);
    memcpy(buffer, (const void *)address, size);
    return true;
}

bool vm_tables_text(const struct vm_tables *tables, uint64_t address, char *text, size_t size)
{
    for (size_t i = 0; address && i < size && vm_tables_load(tables, address + i, &text[i], 1); i++)
        if (!text[i])
            return true;
    return false;
}

/* Points a row's field at a copy of its string. */
static bool copy_text(const struct vm_tables *tables, struct copier *copier, char *field)
{
    uint64_t address;
    memcpy(&address, field, sizeof address);
    if (!address)
        return true;
    if (copier->end - copier->next < 2 * MAX_TEXT_SIZE)
        return false;
    char text[MAX_TEXT_SIZE];
    if (!vm_tables_text(tables, address, text, sizeof text))
        text[0] = '\0';
    copier->end -= strlen(text) + 1;
    memcpy(copier->end, text, strlen(text) + 1);
    memcpy(field, &copier->end, sizeof copier->end);
    return true;
}

/* `texts` has the offsets of a row's strings. A null in the first ends the table. */
static bool copy_rows(const struct vm_tables *tables, struct copier *copier, const char **rows,
                      uint64_t stride, const uint64_t *texts, size_t text_count)
{
    uint64_t address = (uintptr_t)*rows, first;
    *rows = copier->next;
    for (size_t count = 0; count < MAX_ROWS; count++, address += stride) {
        char *row = copier->next;
        if (copier->end - row < MAX_ROW_SIZE || !sigwalk_read(copier->walk, address, row, stride))
            return false;
        copier->next += stride;
        memcpy(&first, row + texts[0], sizeof first);
        if (!first)
            return count > 0;
        for (size_t i = 0; i < text_count; i++)
            if (!copy_text(tables, copier, row + texts[i]))
                return false;
    }
    return false;
}

/* Whether each field is a word of its own within the row. */
static bool is_sound_row(uint64_t stride, const uint64_t *fields, size_t count)
{
    uint32_t taken = 0;
    if (stride % 8 || stride > MAX_ROW_SIZE)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (fields[i] % 8 || fields[i] >= stride || taken >> fields[i] / 8 & 1)
            return false;
        taken |= 1U << fields[i] / 8;
    }
    return true;
}

static bool copy_exports(struct sigwalk_walk *walk, uint32_t module, struct vm_tables *tables)
{
    struct sigwalk_range symbol;
    size_t place;
    const char *name;
    for (size_t i = 0; (name = vm_tables_export(i, &place)); i++)
        if (!sigwalk_find_symbol(walk, module, name, &symbol) ||
            !sigwalk_read(walk, symbol.start, (char *)tables + place, sizeof(uint64_t)))
            return false;
    return true;
}

bool vm_tables_copy(struct sigwalk_walk *walk, uint32_t module, struct vm_tables *tables)
{
    *tables = (struct vm_tables){.walk = walk};
    if (!copy_exports(walk, module, tables) || !(tables->copy = malloc(COPY_SIZE)))
        return false;
    struct copier copier = {walk, tables->copy, tables->copy + COPY_SIZE};
    const uint64_t member[] = {tables->member_class, tables->member_name, tables->member_type,
                               tables->member_offset, tables->member_address};
    const uint64_t type[] = {tables->type_name, tables->type_size};
    const uint64_t constant[] = {tables->constant_name, tables->constant_value};
    return is_sound_row(tables->member_stride, member, 5) &&
           is_sound_row(tables->type_stride, type, 2) &&
           is_sound_row(tables->constant_stride, constant, 2) &&
           copy_rows(tables, &copier, &tables->members, tables->member_stride, member, 3) &&
           copy_rows(tables, &copier, &tables->types, tables->type_stride, type, 1) &&
           copy_rows(tables, &copier, &tables->constants, tables->constant_stride, constant, 1);
}

void vm_tables_free_copy(struct vm_tables *tables)
{
    free(tables->copy);
    tables->copy = NULL;
}
