#include "runtimes/hotspot/handler/method.h"

#include "runtimes/hotspot/handler/scanner.h"
#include "runtimes/hotspot/handler/symbol.h"
#include "runtimes/hotspot/handler/unloading.h"

/* A method's entries lie together, to be fetched at once: two for its name, then its lines. */
enum { LINES_PER_METHOD = 13, ENTRIES_PER_METHOD = 16, ENTRIES_PER_CACHE_LINE = 4 };

HOT_IN_JAVA bool method_read(const struct vm *vm, uint64_t address, struct method *method)
{
    const struct vm_layout *layout = vm->layout;
    if (address % WORD)
        return false;
    method->constants = vm_field(vm, address, layout->method_const);
    method->pool = vm_field(vm, method->constants, layout->const_pool);
    method->holder = vm_field(vm, method->pool, layout->pool_holder);
    method->address = address;
    method->name_index = vm_field(vm, method->constants, layout->const_name);
    method->signature_index = vm_field(vm, method->constants, layout->const_signature);
    method->code = method->constants + layout->const_size;
    method->code_size = vm_field(vm, method->constants, layout->const_code_size);
    return method->holder;
}

static uint64_t holder_name(const struct vm *vm, const struct method *method)
{
    return vm_field(vm, method->holder, vm->layout->klass_name);
}

static uint64_t pool_slot(const struct vm *vm, const struct method *method, uint64_t index)
{
    return method->pool + vm->layout->pool_size + index * WORD;
}

uint64_t method_name(const struct vm *vm, const struct method *method)
{
    return holder_name(vm, method) ? vm_word(vm, pool_slot(vm, method, method->name_index)) : 0;
}

/* The table follows the bytecodes, and need not be in order. */
HOT_IN_JAVA static uint32_t find_line(const struct vm *vm, const struct method *method,
                                      uint32_t position)
{
    enum { HAS_LINES = 1, LONG_ENTRY = 0xff };
    if (!(vm_field(vm, method->constants, vm->layout->const_flags) & HAS_LINES))
        return 0;
    struct vm_scanner scanner = {vm, .address = method->code + method->code_size};
    uint32_t start = 0, line = 0, best_start = 0, best_line = 0;
    for (uint32_t entry; (entry = vm_scanner_byte(&scanner));) {
        start += entry == LONG_ENTRY ? (uint32_t)vm_scanner_signed(&scanner) : entry >> 3;
        line += entry == LONG_ENTRY ? (uint32_t)vm_scanner_signed(&scanner) : entry & 7;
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
    uint64_t file_index = layout->pool_file.size ? vm_field(vm, method->pool, layout->pool_file)
                                                 : vm_field(vm, method->holder, layout->klass_file);
    prefetch(pool_slot(vm, method, method->signature_index));
    prefetch(pool_slot(vm, method, file_index));
    uint64_t symbols[] = {holder_name(vm, method),
                          pool_symbol(vm, method->pool, method->name_index),
                          pool_symbol(vm, method->pool, method->signature_index),
                          pool_symbol(vm, method->pool, file_index)};
    for (size_t i = 0; i < sizeof symbols / sizeof symbols[0]; i++)
        prefetch(symbols[i]);

    /* Each part of the name may fill the buffer, less the room reserved for later parts. */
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

/* No two methods that are loaded at once share this. Redefining a class keeps its indices. */
HOT_IN_JAVA static uint64_t place_key(const struct method *method)
{
    uint64_t numbers = method->name_index << 48 ^ method->signature_index << 32 ^ method->code_size;
    return hash_step(hash_step(hash_step(method->constants, numbers), method->holder),
                     method->pool);
}

/* This holds across unloading. The Symbols' addresses may be reused too, so their text counts. */
static uint64_t lasting_key(const struct vm *vm, const struct method *method)
{
    uint64_t name = method_name(vm, method);
    prefetch(name);
    return symbol_hash(vm, name, symbol_hash(vm, holder_name(vm, method), place_key(method)));
}

static struct line_entry *entries_of(const struct vm *vm, uint64_t method)
{
    return &vm->caches->lines[index_for(method, LINE_COUNT - ENTRIES_PER_METHOD)];
}

static bool cache_get(const struct line_entry *entry, uint64_t key, uint64_t *value)
{
    *value = GET(entry->value);
    return (GET(entry->check) ^ *value) == key;
}

static void cache_put(const struct vm *vm, struct line_entry *entry, uint64_t key, uint64_t value)
{
    if (vm_spend(vm, 0)) {
        SET(entry->value, value);
        SET(entry->check, key ^ value);
    }
}

HOT_IN_JAVA void method_prefetch_start(const struct vm *vm, uint64_t address)
{
    prefetch(address + vm->layout->method_const.offset);
    for (size_t i = 0; vm->caches && i < ENTRIES_PER_METHOD; i += ENTRIES_PER_CACHE_LINE)
        prefetch((uint64_t)&entries_of(vm, address)[i]);
}

HOT_IN_JAVA void method_prefetch_rest(const struct vm *vm, const uint64_t *addresses, size_t count)
{
    const struct vm_layout *layout = vm->layout;
    for (size_t i = 0; vm->caches && i < count; i++) {
        uint64_t constants = vm_field(vm, addresses[i], layout->method_const);
        prefetch(vm_field(vm, constants, layout->const_pool) + layout->pool_holder.offset);
    }
}

/* The first entry is stored under `key`, and the second under lasting_key(). */
static bool find_name(const struct vm *vm, const struct method *method, uint64_t key,
                      struct line_entry entries[2], uint64_t *name)
{
    if (cache_get(&entries[0], key, name))
        return true;
    uint64_t lasting = lasting_key(vm, method);
    if (!cache_get(&entries[1], lasting, name)) {
        uint32_t id;
        if (!intern_name(vm, method, &id))
            return false;
        cache_put(vm, &entries[1], lasting, *name = id);
    }
    cache_put(vm, &entries[0], key, *name);
    return true;
}

/* Gives the line in the high half, and the name in the low one. */
static bool find_cached(const struct vm *vm, const struct method *method, uint32_t position,
                        uint64_t *value)
{
    uint64_t era = unloading_era(vm);
    uint64_t key = era ? hash_step(place_key(method), era) : lasting_key(vm, method);
    uint64_t line_key = hash_step(key, position + 1);
    struct line_entry *entries = entries_of(vm, method->address);
    struct line_entry *entry = &entries[2 + position % LINES_PER_METHOD];
    if (cache_get(entry, line_key, value))
        return true;
    prefetch(method->code + method->code_size);
    if (!find_name(vm, method, key, entries, value))
        return false;
    *value |= (uint64_t)find_line(vm, method, position) << 32;
    cache_put(vm, entry, line_key, *value);
    return true;
}

HOT_IN_JAVA bool method_describe(const struct vm *vm, const struct method *method, int32_t position,
                                 struct sigwalk_frame *frame)
{
    if (position < 0 || (uint64_t)position >= method->code_size)
        position = -1;
    uint32_t start = position < 0 ? 0 : (uint32_t)position;
    frame->position = position;
    if (!vm->caches) {
        frame->line = find_line(vm, method, start);
        return intern_name(vm, method, &frame->name);
    }
    uint64_t value;
    if (!find_cached(vm, method, start, &value))
        return false;
    frame->name = (uint32_t)value;
    frame->line = (uint32_t)(value >> 32);
    return true;
}
