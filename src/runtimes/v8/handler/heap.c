#include "runtimes/v8/handler/heap.h"

#include "os/handler/hash.h"

enum { KNOWN_MAPS = 256, FIRST_JS_TYPE = 1024, MAX_ARRAY_LENGTH = 1 << 28 };

/* The maps of V8's own kinds of object neither move nor die. An entry is a map's address, with its
 * type in the top 16 bits. */
static _Atomic uint64_t maps[KNOWN_MAPS];

static int32_t type_of_map(const struct v8_view *view, uint64_t map)
{
    _Atomic uint64_t *place = &maps[hash_step(0, map) % KNOWN_MAPS];
    bool is_live = sigwalk_walk_is_live(view->walk);
    uint64_t known = is_live ? atomic_load_explicit(place, memory_order_relaxed) : 0;
    if (known << 16 >> 16 == map)
        return (int32_t)(known >> 48);
    uint16_t type;
    uint64_t meta_map = v8_word(view, untagged(map));
    if (!meta_map ||
        !sigwalk_read(view->walk, untagged(map) + MAP_INSTANCE_TYPE, &type, sizeof type))
        return -1;
    if (type >= FIRST_JS_TYPE)
        return type;
    /* Only the map of maps is its own. */
    if (!is_pointer(meta_map) || v8_word(view, untagged(meta_map)) != meta_map)
        return -1;
    if (is_live)
        atomic_store_explicit(place, map | (uint64_t)type << 48, memory_order_relaxed);
    return type;
}

struct v8_object v8_object_of(const struct v8_view *view, uint64_t value)
{
    uint64_t address = untagged(value), map = is_pointer(value) ? v8_word(view, address) : 0;
    /* In place of its map, an object that has moved has its new address, with no tag. */
    if (map % V8_WORD == 0 && is_pointer(map + 1))
        map = v8_word(view, address = map);
    int32_t type = is_pointer(map) ? type_of_map(view, map) : -1;
    return (struct v8_object){type < 0 ? 0 : address, type};
}

static struct v8_array array_in(const struct v8_view *view, uint64_t object)
{
    uint64_t length = v8_field(view, object, ARRAY_LENGTH);
    bool is_valid = is_smi(length) && length >> 32 < MAX_ARRAY_LENGTH;
    return (struct v8_array){object + ARRAY_DATA, is_valid ? length >> 32 : 0};
}

struct v8_array v8_array_of(const struct v8_view *view, uint64_t value)
{
    const struct v8_types *types = view->types;
    struct v8_object object = v8_object_of(view, value);
    bool is_array = object.type == types->fixed_array || object.type == types->trusted_array ||
                    object.type == types->protected_array || object.type == types->weak_array ||
                    object.type == types->trusted_weak_array;
    return array_in(view, is_array ? object.address : 0);
}

struct v8_array v8_byte_array_of(const struct v8_view *view, uint64_t value)
{
    struct v8_object object = v8_object_of(view, value);
    bool is_array =
        object.type == view->types->byte_array || object.type == view->types->trusted_byte_array;
    return array_in(view, is_array ? object.address : 0);
}

bool v8_bytes_refill(struct v8_bytes *bytes)
{
    struct v8_array *left = &bytes->left;
    uint32_t count =
        (uint32_t)(left->length < sizeof bytes->buffer ? left->length : sizeof bytes->buffer);
    if (bytes->has_failed || !count || !v8_spend(bytes->view, count) ||
        !sigwalk_read(bytes->view->walk, left->data, bytes->buffer, count)) {
        bytes->has_failed = true;
        return false;
    }
    *left = (struct v8_array){left->data + count, left->length - count};
    bytes->next = 0;
    bytes->count = count;
    return true;
}
