/* A class's constant pool, read in place. */
#ifndef TRACE_JAVA_CLASSFILE_POOL_H
#define TRACE_JAVA_CLASSFILE_POOL_H

#include "trace/java/classfile/bytes.h"

/* Modified UTF-8, with no terminator. */
struct text {
    const char *start;
    size_t size;
};

bool text_is(struct text text, const char *string);

struct pool {
    struct byte_reader source;
    uint32_t *offsets; /* of each entry's tag, plus one; 0 for an index that names nothing */
    size_t count;
};

/* Reads the entries from 1 to `count` - 1. Call pool_free() whatever it returns. */
bool pool_read(struct pool *pool, struct byte_reader *reader, size_t count);
void pool_free(struct pool *pool);

/* These give empty text for an index that is not of the right kind. */
struct text pool_text(const struct pool *pool, size_t index);
struct text pool_class_name(const struct pool *pool, size_t index);

struct member {
    struct text holder, name, descriptor;
};

/* A field, a method, or a dynamic call site, which has no holder. */
struct member pool_member(const struct pool *pool, size_t index);

/* Takes the next parameter from a method descriptor, where `*at` starts as 0. Returns 'I' for
 * anything that the VM holds as an int, 'J', 'F', 'D', 'L' for any reference, or 0 at the end. */
char next_parameter(struct text descriptor, size_t *at);

#endif
