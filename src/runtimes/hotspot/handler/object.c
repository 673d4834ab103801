#include "runtimes/hotspot/handler/object.h"

#include "runtimes/hotspot/handler/scanner.h"
#include "runtimes/hotspot/handler/symbol.h"

static bool is_on(const struct vm *vm, uint64_t flag)
{
    return flag && vm_number(vm, flag, 1);
}

static uint64_t widen(const struct vm *vm, uint64_t narrow, uint64_t base, uint64_t shift)
{
    return narrow ? vm_word(vm, base) + (narrow << (vm_number(vm, shift, 4) & 31)) : 0;
}

uint64_t object_class(const struct vm *vm, uint64_t object)
{
    enum { COMPACT_CLASS_SHIFT = 42 };
    const struct vm_layout *layout = vm->layout;
    if (!object)
        return 0;
    if (layout->object_klass.size == WORD && !is_on(vm, layout->narrow_klasses))
        return vm_field(vm, object, layout->object_klass);
    uint64_t narrow = is_on(vm, layout->compact_headers)
                          ? vm_word(vm, object) >> COMPACT_CLASS_SHIFT
                          : vm_number(vm, object + layout->object_klass.offset, 4);
    return widen(vm, narrow, layout->klass_base, layout->klass_shift);
}

uint64_t object_reference(const struct vm *vm, uint64_t object, uint32_t offset)
{
    const struct vm_layout *layout = vm->layout;
    if (is_on(vm, layout->narrow_oops))
        return widen(vm, vm_number(vm, object + offset, 4), layout->oop_base, layout->oop_shift);
    uint64_t reference = vm_word(vm, object + offset);
    bool colored = is_on(vm, layout->zgc) &&
                   (!layout->generational_zgc || is_on(vm, layout->generational_zgc));
    return colored ? cpu_uncolor_reference(reference) : reference;
}

/* ZGC before generations maps its heap several times, with a colour in the high bits. */
bool object_is(const struct vm *vm, uint64_t object, uint64_t other)
{
    enum { OFFSET_BITS = 42 };
    return object == other ||
           (is_on(vm, vm->layout->zgc) && (object - other) % (1ULL << OFFSET_BITS) == 0);
}

uint64_t class_named(const struct vm *vm, uint64_t klass, const char *name)
{
    enum { MAX_DEPTH = 8 };
    for (unsigned depth = 0; klass && depth < MAX_DEPTH; depth++) {
        if (symbol_is(vm, vm_field(vm, klass, vm->layout->klass_name), name))
            return klass;
        klass = vm_field(vm, klass, vm->layout->klass_super);
    }
    return 0;
}

/* The field table has the counts of declared and injected fields. Then each field has its name,
 * type, offset, access and flags, and one more number for each of three of those flags. */
uint32_t class_field(const struct vm *vm, uint64_t klass, const char *name)
{
    enum { FLAGS_WITH_NUMBER = 1 << 0 | 1 << 2 | 1 << 4 };
    const struct vm_layout *layout = vm->layout;
    uint64_t pool = vm_field(vm, klass, layout->klass_pool);
    struct vm_scanner scanner = {vm, .address = vm_field(vm, klass, layout->klass_fields) +
                                                layout->bytes_data.offset};
    uint32_t declared = vm_scanner_number(&scanner), injected = vm_scanner_number(&scanner);
    for (uint64_t i = 0; i < (uint64_t)declared + (injected > 0) && !scanner.failed; i++) {
        uint32_t name_index = vm_scanner_number(&scanner);
        vm_scanner_number(&scanner);
        uint32_t offset = vm_scanner_number(&scanner);
        vm_scanner_number(&scanner);
        for (uint32_t flags = vm_scanner_number(&scanner) & FLAGS_WITH_NUMBER; flags;
             flags &= flags - 1)
            vm_scanner_number(&scanner);
        if (i == declared ? !name : name && symbol_is(vm, pool_symbol(vm, pool, name_index), name))
            return offset;
    }
    return 0;
}
