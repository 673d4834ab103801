/* Reads the fields of a record. A read past the end gives 0 and marks the cursor as broken. */
#ifndef CAPTURE_READ_FIELDS_H
#define CAPTURE_READ_FIELDS_H

#include "capture/records.h"

struct fields {
    const uint8_t *next, *end;
    bool broken;
};

static inline size_t fields_left(const struct fields *fields)
{
    return (size_t)(fields->end - fields->next);
}

static inline void fields_break(struct fields *fields)
{
    fields->next = fields->end;
    fields->broken = true;
}

static inline uint8_t take_byte(struct fields *fields)
{
    if (fields->next < fields->end)
        return *fields->next++;
    fields_break(fields);
    return 0;
}

static inline uint64_t take_number(struct fields *fields)
{
    uint64_t value = 0;
    const uint8_t *next = fields->next;
    for (unsigned shift = 0; shift < 64 && next < fields->end; shift += 7) {
        uint8_t byte = *next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            fields->next = next;
            return value;
        }
    }
    fields_break(fields);
    return 0;
}

/* A zigzag-coded number, in two's complement, so that sums wrap and never overflow. */
static inline uint64_t take_signed(struct fields *fields)
{
    uint64_t coded = take_number(fields);
    return (coded >> 1) ^ (0 - (coded & 1));
}

/* A number that older writers leave out. */
static inline uint64_t take_optional(struct fields *fields)
{
    return fields_left(fields) ? take_number(fields) : 0;
}

/* A count of items, each of which takes at least one byte. */
static inline size_t take_count(struct fields *fields)
{
    uint64_t count = take_number(fields);
    if (count <= fields_left(fields))
        return (size_t)count;
    fields_break(fields);
    return 0;
}

/* A size, and that many bytes. */
static inline struct fields take_bytes(struct fields *fields)
{
    size_t size = take_count(fields);
    fields->next += size;
    return (struct fields){fields->next - size, fields->next, fields->broken};
}

static inline struct record_text take_text(struct fields *fields)
{
    struct fields text = take_bytes(fields);
    return (struct record_text){(const char *)text.next, fields_left(&text)};
}

#endif
