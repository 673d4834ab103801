/* No version describes these layouts, so they are from the headers. A wrong one could only lead to
 * a key or a value that is no string. */
#include "runtimes/cpython/handler/attribute.h"

#include "runtimes/cpython/handler/text.h"

enum { WORD = 8, MAX_ATTRIBUTES = 64 };

/* In a type's `tp_flags`. */
enum { HAS_INLINE_VALUES = 1 << 2 };

/* The instances of a class share their keys, and each then has only an array of values. */
struct table {
    uint64_t keys;
    uint64_t values; /* 0 if they lie beside the keys */
};

static uint64_t word_at(const struct vm *vm, uint64_t address)
{
    uint64_t word;
    return sigwalk_read_word(vm->walk, address, &word) ? word : 0;
}

/* From 3.13 an array of values starts with a word of its sizes. */
static uint64_t first_value(const struct vm *vm, uint64_t values)
{
    return values && vm->layout->minor >= 13 ? values + WORD : values;
}

static struct table table_of_dict(const struct vm *vm, uint64_t dict)
{
    uint64_t keys = dict + vm->layout->at.object.count + 2 * WORD;
    return (struct table){word_at(vm, keys), first_value(vm, word_at(vm, keys + WORD))};
}

/* From 3.11 an instance gets a dict only when something asks for one. */
static struct table table_of(const struct vm *vm, uint64_t object)
{
    const struct python_layout *layout = vm->layout;
    uint64_t type = type_name_field(layout, word_at(vm, object + layout->at.object.type));
    if (layout->minor <= 10)
        return table_of_dict(vm, word_at(vm, object + word_at(vm, type + TYPE_DICT_OFFSET)));
    bool is_free_threaded = layout->at.object.type > WORD;
    uint64_t dict = word_at(vm, object - (is_free_threaded ? 1U : 3U) * WORD), values = 0;
    if (dict && dict % 2 == 0)
        return table_of_dict(vm, dict);
    if (layout->minor <= 12)
        values = layout->minor == 11 ? word_at(vm, object - 4 * WORD) : dict + 1;
    else if (word_at(vm, type + TYPE_FLAGS) & HAS_INLINE_VALUES)
        values = object + word_at(vm, type + TYPE_SIZE);
    uint64_t shared_keys = type + (layout->minor == 11 ? 848 : 856);
    return (struct table){values ? word_at(vm, shared_keys) : 0, first_value(vm, values)};
}

/* Each entry ends with its key and its value. */
struct entries {
    uint64_t first_key, count, size;
};

/* They follow a header and then the table of hashes. */
static struct entries entries_of(const struct vm *vm, uint64_t keys)
{
    enum { OLD_HEADER = 40, NEW_HEADER = 32, LOG2_INDEX_BYTES = 9, KIND = 10, KIND_GENERAL = 0 };
    uint8_t header[OLD_HEADER];
    if (!sigwalk_read(vm->walk, keys, header, sizeof header))
        return (struct entries){0};
    if (vm->layout->minor <= 10) {
        uint64_t slots = word_in(header, WORD),
                 index_bytes = slots <= UINT8_MAX ? slots : 2 * slots;
        return (struct entries){keys + OLD_HEADER + index_bytes + WORD,
                                word_in(header, OLD_HEADER - WORD), 3 * WORD};
    }
    uint64_t hash_size = header[KIND] == KIND_GENERAL ? WORD : 0;
    return (struct entries){keys + NEW_HEADER + (1ULL << header[LOG2_INDEX_BYTES] % 64) + hash_size,
                            word_in(header, NEW_HEADER - WORD), hash_size + 2 * WORD};
}

uint64_t attribute_of(const struct vm *vm, const struct copies *copies, uint64_t object,
                      const char *name)
{
    struct table table = table_of(vm, object);
    struct entries entries = entries_of(vm, table.keys);
    for (uint64_t i = 0; i < entries.count && i < MAX_ATTRIBUTES && may_follow_link(vm); i++) {
        uint64_t key = entries.first_key + i * entries.size;
        char text[24];
        if (text_read(vm, copies, word_at(vm, key), text, sizeof text) &&
            memcmp(text, name, strlen(name) + 1) == 0)
            return word_at(vm, table.values ? table.values + i * WORD : key + WORD);
    }
    return 0;
}
