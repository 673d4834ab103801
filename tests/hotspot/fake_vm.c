/* The made-up VM's layout, classes and code. */
#include "fake_vm.h"

#include "runtimes/hotspot/attach.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CODE_START = 0x6000, STACK_START = 0xc000, SEGMENT_SHIFT = 7, HEADER_SIZE = 112 };
enum { CODE_SIZE = 64, BLOB_SIZE = 496, BYTECODES = 32 };

/* clang-format off */
static const struct vm_layout common_layout = {
    .thread_os = {8, 8}, .thread_stack_base = {16, 8}, .thread_stack_size = {24, 8},
    .thread_deopt = {32, 8}, .thread_anchor = {40, 4}, .os_thread_id = {4, 4},
    .anchor_sp = {0, 8}, .anchor_pc = {8, 8}, .anchor_fp = {16, 8}, .wrapper_anchor = {32, 4},
    .queue_buffer = {0, 8}, .queue_limit = {8, 4}, .array_length = {0, 4}, .array_data = {8, 8},
    .heap_memory = {0, 4}, .heap_map = {16, 4}, .heap_shift = {32, 4},
    .space_low = {0, 8}, .space_end = {8, 8}, .block_used = {8, 1}, .block_size = 16,
    .blob_name = {0, 8}, .blob_size = {8, 4}, .blob_frame_size = {12, 4}, .blob_code = {16, 4},
    .nmethod_method = {24, 8}, .nmethod_id = {32, 4}, .nmethod_level = {36, 1},
    .nmethod_original_pc = {40, 4}, .nmethod_metadata = {44, 4},
    .nmethod_records = {48, 4}, .nmethod_records_end = {52, 4}, .nmethod_scopes = {56, 4},
    .nmethod_deopt = {64, 4}, .nmethod_deopt_handle = {72, 4},
    .record_pc = {0, 4}, .record_scope = {4, 4}, .record_size = 16,
    .method_const = {8, 8}, .const_pool = {0, 8}, .const_name = {8, 2}, .const_signature = {10, 2},
    .const_code_size = {12, 2}, .const_flags = {14, 2}, .const_size = 16,
    .pool_holder = {0, 8}, .pool_tags = {8, 8}, .pool_length = {16, 4}, .pool_size = 24,
    .klass_name = {0, 8}, .klass_pool = {8, 8}, .klass_super = {16, 8}, .klass_fields = {24, 8},
    .klass_size = {32, 4}, .object_klass = {8, 8},
    .symbol_length = {4, 2}, .symbol_body = {6, 1}, .bytes_data = {4, 4},
    .deopt_count = {0, 4}, .deopt_caller = {8, 4}, .deopt_size = 80,
    .element_method = {0, 8}, .element_bci = {8, 4}, .element_size = 16,
};
/* clang-format on */

uint64_t fake_allocate(struct fake_vm *vm, size_t size)
{
    uint64_t address = vm->next_data;
    vm->next_data += (size + 7) & ~7UL;
    if (vm->next_data > vm->code_low)
        abort();
    return address;
}

void fake_put(uint64_t object, struct field field, uint64_t value)
{
    memcpy((void *)(object + field.offset), &value, field.size);
}

uint64_t fake_get(uint64_t object, struct field field)
{
    uint64_t value = 0;
    memcpy(&value, (void *)(object + field.offset), field.size);
    return value;
}

static uint64_t new_word(struct fake_vm *vm, uint64_t value)
{
    uint64_t address = fake_allocate(vm, 8);
    *fake_word(address) = value;
    return address;
}

/* Serves as a GrowableArray and as a ThreadsList. */
static uint64_t new_list(struct fake_vm *vm, uint64_t element)
{
    uint64_t list = fake_allocate(vm, 16);
    fake_put(list, vm->layout.array_length, 1);
    fake_put(list, vm->layout.array_data, new_word(vm, element));
    return list;
}

static void choose_layout(struct vm_layout *layout, unsigned version)
{
    *layout = common_layout;
    layout->version = version;
    layout->cpu = cpu_java_conventions(version);
    if (version == 8) {
        layout->thread_next = (struct field){0, 8};
        layout->klass_file = (struct field){36, 2};
        return;
    }
    layout->list_length = layout->array_length;
    layout->list_data = layout->array_data;
    layout->pool_file = (struct field){20, 2};
    if (version < 23) {
        layout->blob_code.size = layout->nmethod_scopes.size = 8;
        layout->nmethod_deopt.size = layout->nmethod_deopt_handle.size = 8;
        return;
    }
    layout->nmethod_immutable = (struct field){80, 8};
    layout->nmethod_mutable = (struct field){88, 8};
    layout->upcall_data = (struct field){96, 8};
    layout->upcall_anchor = (struct field){0, 4};
}

static void create_code_cache(struct fake_vm *vm)
{
    struct vm_layout *layout = &vm->layout;
    size_t segments = (STACK_START - CODE_START) >> SEGMENT_SHIFT;
    vm->segment_map = fake_allocate(vm, segments);
    memset((void *)vm->segment_map, 0xff, segments);
    uint64_t heap = fake_allocate(vm, 40);
    fake_put(heap, layout->space_low, vm->code_low);
    fake_put(heap, layout->space_end, vm->stack_low);
    fake_put(heap + layout->heap_map.offset, layout->space_low, vm->segment_map);
    fake_put(heap, layout->heap_shift, SEGMENT_SHIFT);
    layout->heap = new_word(vm, fake_allocate(vm, 8));
    layout->heap_collections = (struct field){0, 4};
    layout->heap_in_pause = (struct field){4, 1};
    layout->code_heaps = new_word(vm, layout->version == 8 ? heap : new_list(vm, heap));

    vm->call_stub_return = fake_blob(vm, "call_stub", 0) + 8;
    layout->call_stub_return = new_word(vm, vm->call_stub_return);
    vm->interpreter = fake_blob(vm, "Interpreter", 0);
    uint64_t queue = fake_allocate(vm, 16);
    fake_put(queue, layout->queue_buffer, vm->interpreter);
    fake_put(queue, layout->queue_limit, CODE_SIZE);
    layout->interpreter = new_word(vm, queue);
}

static void create_thread(struct fake_vm *vm)
{
    struct vm_layout *layout = &vm->layout;
    uint64_t os_thread = fake_allocate(vm, 8);
    fake_put(os_thread, layout->os_thread_id, FAKE_TID);
    vm->thread = fake_allocate(vm, 72);
    vm->anchor = vm->thread + layout->thread_anchor.offset;
    fake_put(vm->thread, layout->thread_os, os_thread);
    fake_put(vm->thread, layout->thread_stack_base, vm->stack_high);
    fake_put(vm->thread, layout->thread_stack_size, vm->stack_high - vm->stack_low);
    layout->thread_list =
        new_word(vm, layout->version == 8 ? vm->thread : new_list(vm, vm->thread));
    layout->thread_count = new_word(vm, 2);
    vm->pc = FAKE_NATIVE_PC;
    vm->sp = vm->stack_high - 64;
}

struct fake_vm *fake_vm_create(unsigned version)
{
    static struct fake_vm the_vm;
    struct fake_vm *vm = &the_vm;
    /* The same address on every run, where it is free, so that a fuzzer's cases replay. */
    vm->memory = mmap((void *)0x200000000000, FAKE_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (vm->memory == MAP_FAILED)
        abort();
    vm->next_data = (uint64_t)vm->memory;
    vm->next_code = vm->code_low = vm->next_data + CODE_START;
    vm->stack_low = vm->next_data + STACK_START;
    vm->stack_high = vm->next_data + FAKE_SIZE;
    choose_layout(&vm->layout, version);
    create_code_cache(vm);
    create_thread(vm);
    if (hotspot_register(&vm->layout) != 0)
        abort();
    return vm;
}

uint64_t *fake_add_counters(struct fake_vm *vm)
{
    enum { PROLOGUE_SIZE = 32, ENTRY_SIZE = 64, NAME_AT = 20, VALUE_AT = 56, COUNT = 2 };
    static const char *const names[COUNT] = {"java.cls.loadedClasses", "java.cls.unloadedClasses"};
    uint32_t *prologue = (uint32_t *)fake_allocate(vm, PROLOGUE_SIZE + COUNT * ENTRY_SIZE);
    char *entry = NULL;
    prologue[1] = 2 << 8, prologue[6] = PROLOGUE_SIZE, prologue[7] = COUNT;
    for (size_t i = 0; i < COUNT; i++) {
        entry = (char *)prologue + PROLOGUE_SIZE + i * ENTRY_SIZE;
        memcpy(entry, (uint32_t[]){ENTRY_SIZE, NAME_AT, 0, 0, VALUE_AT}, NAME_AT);
        memcpy(entry + NAME_AT, names[i], strlen(names[i]) + 1);
    }
    vm->layout.counters = new_word(vm, (uint64_t)prologue);
    *(struct vm_layout *)hotspot_layout() = vm->layout;
    return (uint64_t *)(entry + VALUE_AT);
}

uint64_t fake_put_number(const struct fake_vm *vm, uint64_t address, uint32_t number)
{
    uint32_t excluded = vm->layout.version >= 20, low_count = 192 - excluded;
    uint8_t *out = (uint8_t *)address;
    for (; number >= low_count; number = (number - low_count) >> 6)
        *out++ = 192 + (number - low_count) % 64;
    *out++ = number + excluded;
    return (uint64_t)out;
}

uint64_t fake_symbol(struct fake_vm *vm, const char *text)
{
    uint64_t symbol = fake_allocate(vm, vm->layout.symbol_body.offset + strlen(text) + 1);
    fake_put(symbol, vm->layout.symbol_length, strlen(text));
    memcpy((char *)symbol + vm->layout.symbol_body.offset, text, strlen(text) + 1);
    return symbol;
}

uint64_t fake_class(struct fake_vm *vm, const char *name, const char *const *strings)
{
    const struct vm_layout *layout = &vm->layout;
    size_t length = 1;
    while (strings[length - 1])
        length++;
    uint64_t klass = fake_allocate(vm, 40),
             pool = fake_allocate(vm, layout->pool_size + 8 * length);
    uint64_t tags = fake_allocate(vm, layout->bytes_data.offset + length);
    fake_put(klass, layout->klass_name, fake_symbol(vm, name));
    fake_put(klass, layout->klass_pool, pool);
    fake_put(pool, layout->pool_holder, klass);
    fake_put(pool, layout->pool_tags, tags);
    fake_put(pool, layout->pool_length, length);
    for (size_t i = 1; i < length; i++) {
        *(uint8_t *)(tags + layout->bytes_data.offset + i) = 1;
        *fake_word(pool + layout->pool_size + 8 * i) = fake_symbol(vm, strings[i - 1]);
    }
    return klass;
}

uint64_t fake_method(struct fake_vm *vm, const char *holder, const char *name)
{
    const struct vm_layout *layout = &vm->layout;
    uint64_t klass = fake_class(vm, holder, (const char *[]){name, "()V", "Fake.java", NULL});
    uint64_t pool = fake_get(klass, layout->klass_pool);
    fake_put(klass, layout->klass_file, 3);
    fake_put(pool, layout->pool_file, 3);

    uint64_t constants = fake_allocate(vm, layout->const_size + BYTECODES + 16);
    fake_put(constants, layout->const_pool, pool);
    fake_put(constants, layout->const_name, 1);
    fake_put(constants, layout->const_signature, 2);
    fake_put(constants, layout->const_code_size, BYTECODES);
    fake_put(constants, layout->const_flags, 1);
    uint8_t *lines = (uint8_t *)constants + layout->const_size + BYTECODES;
    *lines++ = 0xff;
    lines = (uint8_t *)fake_put_number(vm, fake_put_number(vm, (uint64_t)lines, 0), 2 * 10);
    *lines++ = 4 << 3 | 1;
    *lines++ = 0xff;
    fake_put_number(vm, fake_put_number(vm, (uint64_t)lines, 2 * 16), 2 * 289);

    uint64_t method = fake_allocate(vm, 16);
    fake_put(method, layout->method_const, constants);
    return method;
}

static void put_place(uint64_t blob, struct field field, uint64_t origin, uint64_t place)
{
    fake_put(blob, field, field.size == 8 ? place : place - origin);
}

uint64_t fake_blob(struct fake_vm *vm, const char *name, unsigned frame_size)
{
    const struct vm_layout *layout = &vm->layout;
    uint64_t block = vm->next_code, blob = block + layout->block_size, code = blob + HEADER_SIZE;
    vm->next_code = blob + BLOB_SIZE;
    if (vm->next_code > vm->stack_low)
        abort();
    uint8_t *map = (uint8_t *)vm->segment_map + ((block - vm->code_low) >> SEGMENT_SHIFT);
    for (uint64_t i = 0; i < (vm->next_code - block) >> SEGMENT_SHIFT; i++)
        map[i] = i;
    fake_put(block, layout->block_used, true);
    fake_put(blob, layout->blob_name, fake_symbol(vm, name) + layout->symbol_body.offset);
    fake_put(blob, layout->blob_size, BLOB_SIZE);
    fake_put(blob, layout->blob_frame_size, frame_size / 8);
    put_place(blob, layout->blob_code, blob, code);
    /* hlt on x86-64, and udf on AArch64. */
    memset((void *)code, layout->cpu.link == REGISTER_UNKNOWN ? 0xf4 : 0, CODE_SIZE);
    return code;
}

uint64_t fake_blob_of(uint64_t code)
{
    return code - HEADER_SIZE;
}

uint64_t fake_nmethod(struct fake_vm *vm, const uint64_t *methods, size_t count)
{
    const struct vm_layout *layout = &vm->layout;
    uint64_t code = fake_blob(vm, "nmethod", FAKE_FRAME_SIZE), blob = fake_blob_of(code);
    uint64_t records = code + CODE_SIZE, scopes = records + 3 * layout->record_size;
    uint64_t metadata = scopes + 64, end = scopes + 1;
    uint32_t scope = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t caller = scope;
        scope = end - scopes;
        end = fake_put_number(vm, fake_put_number(vm, end, caller), i + 1);
        end = fake_put_number(vm, end, 5 + 1);
        fake_word(metadata)[i] = methods[i];
    }
    fake_put(records, layout->record_pc, -1);
    fake_put(records + layout->record_size, layout->record_pc, FAKE_CALL_OFFSET);
    fake_put(records + layout->record_size, layout->record_scope, scope);
    fake_put(records + 2 * layout->record_size, layout->record_pc, CODE_SIZE + 1);

    uint64_t origin = layout->nmethod_immutable.size ? records : blob;
    fake_put(blob, layout->nmethod_immutable, origin);
    fake_put(blob, layout->nmethod_mutable, origin);
    put_place(blob, layout->nmethod_records, origin, records);
    put_place(blob, layout->nmethod_records_end, origin, scopes);
    put_place(blob, layout->nmethod_scopes, origin, scopes);
    put_place(blob, layout->nmethod_metadata, origin, metadata);
    put_place(blob, layout->nmethod_deopt, blob, code + FAKE_DEOPT_OFFSET);
    fake_put(blob, layout->nmethod_method, methods[0]);
    fake_put(blob, layout->nmethod_id, ++vm->compile_count);
    fake_put(blob, layout->nmethod_level, 4);
    fake_put(blob, layout->nmethod_original_pc, 8);
    return code + FAKE_CALL_OFFSET;
}
