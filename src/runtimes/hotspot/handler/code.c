#include "runtimes/hotspot/handler/code.h"

#include "runtimes/hotspot/handler/scanner.h"
#include "runtimes/hotspot/handler/stub_names.h"
#include "runtimes/hotspot/handler/unloading.h"

enum { NAME_SIZE = 64, MAX_FRAME_WORDS = 1 << 20, LONGEST_HEADER = 384 };

static void read_heap(const struct vm *vm, uint64_t address, struct code_map *map, unsigned index)
{
    struct code_heap *heap = &map->heaps[index];
    const struct vm_layout *layout = vm->layout;
    if (!address)
        return;
    uint64_t memory = address + layout->heap_memory.offset;
    uint64_t end = vm_field(vm, memory, layout->space_end);
    heap->low = vm_field(vm, memory, layout->space_low);
    heap->size = heap->low && end > heap->low ? end - heap->low : 0;
    heap->segment_map = vm_field(vm, address + layout->heap_map.offset, layout->space_low);
    heap->segment_shift = vm_field(vm, address, layout->heap_shift) & 31;
    if (heap->size && (!map->low || heap->low < map->low))
        map->low = heap->low;
    if (heap->size && end > map->high)
        map->high = end;
}

__attribute__((noinline)) static void read_code_map(const struct vm *vm, struct code_map *map)
{
    const struct vm_layout *layout = vm->layout;
    /* The VM makes its heaps, then the call stub, then the interpreter. Read in the other order,
     * an interpreter means that the rest is final. */
    uint64_t queue = vm_word(vm, layout->interpreter);
    map->interpreter = vm_field(vm, queue, layout->queue_buffer);
    map->interpreter_size = (uint32_t)vm_field(vm, queue, layout->queue_limit);
    map->call_stub_return = vm_word(vm, layout->call_stub_return);

    uint64_t heaps = vm_word(vm, layout->code_heaps);
    if (layout->version == 8) {
        read_heap(vm, heaps, map, 0);
        return;
    }
    uint64_t count = vm_field(vm, heaps, layout->array_length);
    uint64_t array = vm_field(vm, heaps, layout->array_data);
    for (unsigned i = 0; i < count && i < MAX_CODE_HEAPS; i++)
        read_heap(vm, vm_word(vm, slot_of(array, i)), map, i);
}

HOT_IN_WALK void code_map_load(const struct vm *vm)
{
    enum { EMPTY, BEING_WRITTEN, READY };
    HOT_DATA static struct code_map saved;
    HOT_DATA static atomic_int status;

    struct code_map *map = &vm->state->code;
    if (vm->caches && status == READY) {
        *map = saved;
        return;
    }
    read_code_map(vm, map);
    /* The VM frees what the interpreter left of its buffer, and other blobs may then lie there.
     * It has done so by the time that it has a second thread. */
    int expected = EMPTY;
    if (vm->caches && map->interpreter && vm_number(vm, vm->layout->thread_count, 4) > 1 &&
        atomic_compare_exchange_strong(&status, &expected, BEING_WRITTEN)) {
        read_code_map(vm, &saved);
        saved.unload_counter = unloading_find_counter(vm);
        status = READY;
    }
}

static const struct code_heap *heap_holding(const struct code_map *map, uint64_t pc)
{
    for (const struct code_heap *heap = map->heaps; heap < map->heaps + MAX_CODE_HEAPS; heap++) {
        if (pc - heap->low < heap->size)
            return heap;
    }
    return NULL;
}

HOT_IN_WALK void code_prefetch(const struct vm *vm, uint64_t pc)
{
    const struct code_heap *heap = heap_holding(&vm->state->code, pc);
    if (heap)
        prefetch(heap->segment_map + ((pc - heap->low) >> heap->segment_shift));
}

/* Each byte of the segment map says how many segments to go back, up to 254. */
static uint64_t find_block(const struct vm *vm, const struct code_heap *heap, uint64_t pc)
{
    enum { FREE = 0xff };
    uint64_t segment = (pc - heap->low) >> heap->segment_shift;
    while (vm_spend(vm, 1)) {
        uint8_t back;
        if (!sigwalk_read(vm->walk, heap->segment_map + segment, &back, 1) || back == FREE ||
            back > segment)
            break;
        if (back == 0)
            return heap->low + (segment << heap->segment_shift);
        segment -= back;
    }
    return 0;
}

static bool read_name(const struct vm *vm, uint64_t address, char name[NAME_SIZE])
{
    struct vm_scanner scanner = {vm, .address = address};
    size_t length = 0;
    while (scanner.address && length < NAME_SIZE - 1 &&
           (name[length] = (char)vm_scanner_byte(&scanner)))
        length++;
    name[length] = '\0';
    return length > 0;
}

static enum blob_kind kind_named(const char *name)
{
    static const struct {
        char prefix[31];
        uint8_t kind;
    } kinds[] = {
        {"nmethod", BLOB_METHOD},
        {"native nmethod", BLOB_NATIVE_METHOD},
        {"I2C/C2I adapters", BLOB_ADAPTER},
        {"MethodHandles adapters", BLOB_ADAPTER},
        {"DeoptimizationBlob", BLOB_DEOPTIMIZER},
        {"UncommonTrapBlob", BLOB_DEOPTIMIZER},
        {"ExceptionBlob", BLOB_EXCEPTION},
        {"StubRoutines (continuation", BLOB_CONTINUATION},
        {"upcall_stub", BLOB_UPCALL},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++) {
        size_t same = 0;
        while (kinds[i].prefix[same] && kinds[i].prefix[same] == name[same])
            same++;
        if (!kinds[i].prefix[same])
            return kinds[i].kind;
    }
    return BLOB_STUB;
}

/* Most blobs are methods, and all of those share one constant for a name. */
static bool find_kind(const struct vm *vm, struct blob *blob)
{
    HOT_DATA static _Atomic uint64_t name_of_methods;
    uint64_t address = vm_field(vm, blob->start, vm->layout->blob_name);
    char name[NAME_SIZE];
    blob->kind = BLOB_METHOD;
    if (vm->caches && address && address == GET(name_of_methods))
        return true;
    if (!read_name(vm, address, name))
        return false;
    blob->kind = kind_named(name);
    if (vm->caches && blob->kind == BLOB_METHOD)
        SET(name_of_methods, address);
    return true;
}

HOT_IN_JAVA bool blob_in_use(const struct vm *vm, uint64_t start)
{
    return vm_field(vm, start - vm->layout->block_size, vm->layout->block_used);
}

HOT_IN_JAVA bool blob_find(const struct vm *vm, uint64_t pc, struct blob *blob)
{
    const struct code_map *map = &vm->state->code;
    if (in_interpreter(vm, pc)) {
        *blob = (struct blob){map->interpreter, map->interpreter_size, 0, BLOB_INTERPRETER};
        return true;
    }
    const struct code_heap *heap = heap_holding(map, pc);
    uint64_t block = heap ? find_block(vm, heap, pc) : 0;
    blob->start = block + vm->layout->block_size;
    for (uint64_t offset = 0; block && offset < LONGEST_HEADER; offset += CACHE_LINE)
        prefetch(block + offset);
    if (!block || !blob_in_use(vm, blob->start))
        return false;
    blob->size = vm_field(vm, blob->start, vm->layout->blob_size);
    uint64_t words = vm_field(vm, blob->start, vm->layout->blob_frame_size);
    blob->frame_size = words >= 2 && words < MAX_FRAME_WORDS ? words * WORD : 0;
    return blob_holds(blob, pc) && find_kind(vm, blob);
}

HOT_IN_JAVA uint64_t blob_place(const struct vm *vm, const struct blob *blob, struct field field,
                                uint64_t origin)
{
    return vm_field(vm, blob->start, field) + (field.size == WORD ? 0 : origin);
}

uint32_t blob_name(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
    /* Blobs that can be freed hold one stub, so the list is never asked about a stale range. */
    bool shared = !blob->frame_size && blob->kind != BLOB_UPCALL && blob->kind != BLOB_INTERPRETER;
    uint32_t id = shared ? stub_names_find(pc) : 0;
    if (id)
        return id;
    char text[NAME_SIZE] = "Interpreter";
    if (blob->kind != BLOB_INTERPRETER)
        read_name(vm, vm_field(vm, blob->start, vm->layout->blob_name), text);
    return stub_name(text);
}
