#include "trace/java/classfile/pool.h"

#include <classfile_constants.h>
#include <stdlib.h>
#include <string.h>

/* JDK 8's header lacks these. */
enum { CONSTANT_DYNAMIC = 17, CONSTANT_MODULE = 19, CONSTANT_PACKAGE = 20 };

static const uint8_t entry_sizes[] = {
    [JVM_CONSTANT_Utf8] = 2,          [JVM_CONSTANT_Integer] = 4,
    [JVM_CONSTANT_Float] = 4,         [JVM_CONSTANT_Long] = 8,
    [JVM_CONSTANT_Double] = 8,        [JVM_CONSTANT_Class] = 2,
    [JVM_CONSTANT_String] = 2,        [JVM_CONSTANT_Fieldref] = 4,
    [JVM_CONSTANT_Methodref] = 4,     [JVM_CONSTANT_InterfaceMethodref] = 4,
    [JVM_CONSTANT_NameAndType] = 4,   [JVM_CONSTANT_MethodHandle] = 3,
    [JVM_CONSTANT_MethodType] = 2,    [CONSTANT_DYNAMIC] = 4,
    [JVM_CONSTANT_InvokeDynamic] = 4, [CONSTANT_MODULE] = 2,
    [CONSTANT_PACKAGE] = 2,
};

bool text_is(struct text text, const char *string)
{
    return strlen(string) == text.size && memcmp(text.start, string, text.size) == 0;
}

bool pool_read(struct pool *pool, struct byte_reader *reader, size_t count)
{
    *pool = (struct pool){*reader, calloc(count + 1, sizeof *pool->offsets), count};
    if (!pool->offsets)
        return false;
    for (size_t index = 1; index < count; index++) {
        uint32_t tag = take_number(reader, 1);
        if (tag >= sizeof entry_sizes || entry_sizes[tag] == 0)
            return false;
        pool->offsets[index] = (uint32_t)reader->at;
        take_part(reader, tag == JVM_CONSTANT_Utf8 ? take_number(reader, 2) : entry_sizes[tag]);
        /* Longs and doubles take two indexes. */
        if (entry_sizes[tag] == 8 && ++index == count)
            return false;
    }
    return count > 0 && !reader->failed;
}

void pool_free(struct pool *pool)
{
    free(pool->offsets);
}

/* A reader at the fields of an entry whose tag is from `first` to `last`; else a failed one. */
static struct byte_reader entry(const struct pool *pool, size_t index, int first, int last)
{
    struct byte_reader fields = pool->source;
    fields.at = index < pool->count ? pool->offsets[index] : 0;
    fields.failed =
        fields.at == 0 || fields.bytes[fields.at - 1] < first || fields.bytes[fields.at - 1] > last;
    return fields;
}

struct text pool_text(const struct pool *pool, size_t index)
{
    struct byte_reader fields = entry(pool, index, JVM_CONSTANT_Utf8, JVM_CONSTANT_Utf8);
    struct byte_reader text = take_part(&fields, take_number(&fields, 2));
    return (struct text){text.failed ? "" : (const char *)text.bytes, text.size};
}

struct text pool_class_name(const struct pool *pool, size_t index)
{
    struct byte_reader fields = entry(pool, index, JVM_CONSTANT_Class, JVM_CONSTANT_Class);
    return pool_text(pool, take_number(&fields, 2));
}

struct member pool_member(const struct pool *pool, size_t index)
{
    struct byte_reader fields =
        entry(pool, index, JVM_CONSTANT_Fieldref, JVM_CONSTANT_InterfaceMethodref);
    struct member member = {.holder = pool_class_name(pool, take_number(&fields, 2))};
    if (fields.failed) {
        fields = entry(pool, index, JVM_CONSTANT_InvokeDynamic, JVM_CONSTANT_InvokeDynamic);
        take_part(&fields, 2); /* the bootstrap method */
    }
    struct byte_reader pair =
        entry(pool, take_number(&fields, 2), JVM_CONSTANT_NameAndType, JVM_CONSTANT_NameAndType);
    member.name = pool_text(pool, take_number(&pair, 2));
    member.descriptor = pool_text(pool, take_number(&pair, 2));
    return member;
}

char next_parameter(struct text descriptor, size_t *at)
{
    const char *type = descriptor.start;
    size_t first = *at == 0 ? 1 : *at, last = first;
    while (last < descriptor.size && type[last] == '[')
        last++;
    if (last < descriptor.size && type[last] == 'L')
        while (last < descriptor.size && type[last] != ';')
            last++;
    if (last >= descriptor.size || type[last] == ')')
        return 0;
    *at = last + 1;
    if (last > first)
        return 'L';
    if (type[first] == 'J' || type[first] == 'F' || type[first] == 'D')
        return type[first];
    return 'I';
}
