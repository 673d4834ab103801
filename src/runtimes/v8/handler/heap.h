/* Objects of V8's heap. A "value" is a tagged word, as V8 stores it, and an "object" is the address
 * of one whose type has been checked, or 0. */
#ifndef RUNTIMES_V8_HANDLER_HEAP_H
#define RUNTIMES_V8_HANDLER_HEAP_H

#include "runtimes/v8/handler/engine.h"

static inline bool is_smi(uint64_t value)
{
    return (uint32_t)value == 0;
}

static inline int32_t smi_of(uint64_t value)
{
    return (int32_t)(value >> 32);
}

static inline bool is_pointer(uint64_t value)
{
    return (value & 5) == 1 && value >> 48 == 0 && value >> 16;
}

/* Weak or strong. */
static inline uint64_t untagged(uint64_t value)
{
    return value & ~UINT64_C(3);
}

struct v8_object {
    uint64_t address;
    int32_t type; /* -1 if it is no object */
};

/* Follows an object that the collector has moved. */
struct v8_object v8_object_of(const struct v8_view *view, uint64_t value);

static inline uint64_t v8_typed(const struct v8_view *view, uint64_t value, int32_t type)
{
    struct v8_object object = v8_object_of(view, value);
    return object.type == type ? object.address : 0;
}

/* What a field of an object holds, or 0 if there is no object. */
static inline uint64_t v8_field(const struct v8_view *view, uint64_t object, uint64_t offset)
{
    return object ? v8_word(view, object + offset) : 0;
}

struct v8_array {
    uint64_t data, length; /* empty if the value is not such an array */
};

struct v8_array v8_array_of(const struct v8_view *view, uint64_t value);
struct v8_array v8_byte_array_of(const struct v8_view *view, uint64_t value);

static inline uint64_t v8_element(const struct v8_view *view, struct v8_array array, uint64_t index)
{
    return index < array.length ? v8_word(view, array.data + index * V8_WORD) : 0;
}

/* Reads an array of bytes in order, many at a time. */
struct v8_bytes {
    struct v8_view *view;
    struct v8_array left; /* that are not in the buffer yet */
    uint32_t next, count;
    bool has_failed; /* a byte was wanted past the end, or could not be read */
    uint8_t buffer[1024];
};

static inline void v8_bytes_begin(struct v8_bytes *bytes, struct v8_view *view,
                                  struct v8_array array)
{
    bytes->view = view;
    bytes->left = array;
    bytes->next = bytes->count = 0;
    bytes->has_failed = false;
}

static inline bool v8_bytes_remain(const struct v8_bytes *bytes)
{
    return !bytes->has_failed && (bytes->next < bytes->count || bytes->left.length);
}

bool v8_bytes_refill(struct v8_bytes *bytes);

static inline uint8_t v8_next_byte(struct v8_bytes *bytes)
{
    return bytes->next < bytes->count || v8_bytes_refill(bytes) ? bytes->buffer[bytes->next++] : 0;
}

/* Seven bits a byte. */
static inline uint64_t v8_next_varint(struct v8_bytes *bytes)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = v8_next_byte(bytes);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

#endif
