#include "hotspot/handler/method.h"

#include "hotspot/handler/stream.h"
#include "hotspot/handler/symbol.h"

bool method_read(const struct vm *vm, uint64_t address, struct method *method)
{
    const struct vm_layout *layout = vm->layout;
    if (address % WORD)
        return false;
    method->constants = vm_field(vm, address, layout->method_const);
    method->pool = vm_field(vm, method->constants, layout->const_pool);
    method->holder = vm_field(vm, method->pool, layout->pool_holder);
    method->holder_name = vm_field(vm, method->holder, layout->klass_name);
    if (!method->holder_name)
        return false;
    uint64_t name_index = vm_field(vm, method->constants, layout->const_name);
    method->address = address;
    method->name_slot = method->pool + layout->pool_size + name_index * WORD;
    method->name = vm_word(vm, method->name_slot);
    method->signature_index = vm_field(vm, method->constants, layout->const_signature);
    method->code = method->constants + layout->const_size;
    method->code_size = vm_field(vm, method->constants, layout->const_code_size);
    return method->name;
}

/* The table follows the bytecodes, and need not be in order. */
static uint32_t find_line(const struct vm *vm, const struct method *method, uint32_t position)
{
    enum { HAS_LINES = 1, LONG_ENTRY = 0xff };
    if (!(vm_field(vm, method->constants, vm->layout->const_flags) & HAS_LINES))
        return 0;
    struct vm_stream stream = {vm, .address = method->code + method->code_size};
    uint32_t start = 0, line = 0, best_start = 0, best_line = 0;
    for (uint32_t entry; (entry = vm_stream_byte(&stream));) {
        start += entry == LONG_ENTRY ? (uint32_t)vm_stream_signed(&stream) : entry >> 3;
        line += entry == LONG_ENTRY ? (uint32_t)vm_stream_signed(&stream) : entry & 7;
        if (start == position)
            return (uint16_t)line;
        if (start < position && start >= best_start) {
            best_start = start;
            best_line = line;
        }
    }
    return (uint16_t)best_line;
}

/* As Class.getName() spells it: the VM has a hidden class's `Name/0x1234` as `Name+0x1234`. */
static void spell_class(char *name)
{
    for (; *name; name++) {
        if (*name == '/')
            *name = '.';
        else if (name[0] == '+' && name[1] == '0' && name[2] == 'x')
            *name = '/';
    }
}

/* Not inlined, so that its buffer is on the stack only while it is needed. */
__attribute__((noinline)) static bool intern_name(const struct vm *vm, const struct method *method,
                                                  uint32_t *id)
{
    const struct vm_layout *layout = vm->layout;
    uint64_t name_index = vm_field(vm, method->constants, layout->const_name);
    uint64_t file_index = layout->pool_file.size ? vm_field(vm, method->pool, layout->pool_file)
                                                 : vm_field(vm, method->holder, layout->klass_file);
    uint64_t symbols[] = {method->holder_name, pool_symbol(vm, method->pool, name_index),
                          pool_symbol(vm, method->pool, method->signature_index),
                          pool_symbol(vm, method->pool, file_index)};

    /* Each part may take all but what is kept for the later ones. */
    enum { PARTS = 4, KEPT = 128 };
    char text[1536], *parts[PARTS];
    size_t used = 0;
    for (size_t i = 0; i < PARTS; i++) {
        parts[i] = text + used;
        used +=
            1 + symbol_copy(vm, symbols[i], parts[i], sizeof text - used - KEPT * (PARTS - 1 - i));
    }
    if (!*parts[0] || !*parts[1] || *parts[2] != '(')
        return false;
    spell_class(parts[0]);
    *id = sigwalk_name_intern(&(struct sigwalk_name){sizeof(struct sigwalk_name), parts[0],
                                                     parts[1], parts[2], parts[3]});
    return true;
}

/* A new class can have every address that an unloaded one had, those of its Symbols too, so the
 * text counts as well. */
static uint64_t fingerprint(const struct vm *vm, const struct method *method)
{
    uint64_t hash = mix(method->constants, method->signature_index << 32 | method->code_size);
    hash = mix(mix(hash, method->holder), method->pool);
    return symbol_hash(vm, method->name, symbol_hash(vm, method->holder_name, hash));
}

static struct line_entry *entry_for(const struct vm *vm, uint64_t key)
{
    return &vm->caches->lines[key % LINE_COUNT];
}

static bool cache_get(const struct vm *vm, uint64_t key, uint64_t *value)
{
    if (!vm->caches)
        return false;
    *value = GET(entry_for(vm, key)->value);
    return (GET(entry_for(vm, key)->check) ^ *value) == key;
}

static void cache_put(const struct vm *vm, uint64_t key, uint64_t value)
{
    if (vm->caches && vm_spend(vm, 0)) {
        SET(entry_for(vm, key)->value, value);
        SET(entry_for(vm, key)->check, key ^ value);
    }
}

static struct trail *trail_of(const struct vm *vm, uint64_t method)
{
    return &vm->caches->trails[mix(0, method) % TRAIL_COUNT];
}

static void save_trail(const struct vm *vm, const struct method *method, uint64_t key)
{
    uint64_t places[TRAIL_LENGTH] = {method->constants + vm->layout->const_name.offset,
                                     method->pool + vm->layout->pool_holder.offset,
                                     method->holder + vm->layout->klass_name.offset,
                                     method->holder_name,
                                     method->name_slot,
                                     method->name,
                                     (uint64_t)entry_for(vm, key)};
    struct trail *trail = trail_of(vm, method->address);
    SET(trail->method, method->address);
    for (size_t i = 0; i < TRAIL_LENGTH; i++)
        SET(trail->places[i], places[i]);
}

void method_prefetch(const struct vm *vm, const uint64_t *addresses, size_t count)
{
    if (!vm->caches)
        return;
    for (size_t i = 0; i < count; i++) {
        prefetch((uint64_t)trail_of(vm, addresses[i]));
        prefetch(addresses[i] + vm->layout->method_const.offset);
    }
    for (size_t i = 0; i < count; i++) {
        const struct trail *trail = trail_of(vm, addresses[i]);
        for (size_t j = 0; j < TRAIL_LENGTH && GET(trail->method) == addresses[i]; j++)
            prefetch(GET(trail->places[j]));
    }
}

bool method_describe(const struct vm *vm, const struct method *method, int32_t position,
                     struct sigwalk_frame *frame)
{
    if (position < 0 || (uint64_t)position >= method->code_size)
        position = -1;
    uint32_t start = position < 0 ? 0 : (uint32_t)position;
    uint64_t name_key = fingerprint(vm, method), line_key = mix(name_key, start + 1), value;
    if (!cache_get(vm, line_key, &value)) {
        if (!cache_get(vm, name_key, &value)) {
            uint32_t id;
            if (!intern_name(vm, method, &id))
                return false;
            cache_put(vm, name_key, value = id);
        }
        value |= (uint64_t)find_line(vm, method, start) << 32;
        cache_put(vm, line_key, value);
    }
    if (vm->caches)
        save_trail(vm, method, line_key);
    frame->name = (uint32_t)value;
    frame->line = (uint32_t)(value >> 32);
    frame->position = position;
    return true;
}
