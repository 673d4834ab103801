/* The FDEs that a JIT compiler has given to __register_frame.
 *
 * Each is listed once for every block of code that it covers, in a table that is indexed by the
 * block's address as it stands, so that the pages in use are few. A slot is one word, which is only
 * a hint: the FDE itself is read with checks, and says what it covers. */
#include "os/handler/hash.h"
#include "walk/modules/copied_cfi.h"
#include "walk/modules/modules.h"
#include "walk/walker.h"

#include <sys/mman.h>

enum {
    SLOTS = 1 << 20,
    BLOCK_SIZE = 256,
    SLOTS_PER_BLOCK = 8,
    PROBES = 64,
    ADDRESS_BITS = 48, /* below a hash of the block */
    MAX_FUNCTION_SIZE = 16 << 20
};

static _Atomic(_Atomic uint64_t *) table;

static _Atomic uint64_t *slot_for(uint64_t block, unsigned probe)
{
    return &table[(block * SLOTS_PER_BLOCK + probe) % SLOTS];
}

static uint64_t tag_of(uint64_t block)
{
    return hash_step(0, block) >> ADDRESS_BITS << ADDRESS_BITS;
}

static bool reserve_table(void)
{
    const long size = SLOTS * sizeof *table;
    if (table)
        return true;
    long address = cpu_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    _Atomic uint64_t *none = NULL;
    if (address > 0 && !atomic_compare_exchange_strong(&table, &none, (_Atomic uint64_t *)address))
        cpu_syscall(SYS_munmap, address, size, 0, 0, 0, 0);
    return table;
}

static bool replace(uint64_t block, uint64_t old, uint64_t new)
{
    for (unsigned probe = 0; probe < PROBES; probe++) {
        uint64_t expected = old;
        _Atomic uint64_t *slot = slot_for(block, probe);
        if (*slot == old && atomic_compare_exchange_strong(slot, &expected, new))
            return true;
    }
    return false;
}

static void list_entry(const struct cfi_entry *entry, bool is_added)
{
    if (entry->end - entry->start - 1 >= MAX_FUNCTION_SIZE || entry->address >> ADDRESS_BITS)
        return;
    for (uint64_t block = entry->start / BLOCK_SIZE; block <= (entry->end - 1) / BLOCK_SIZE;
         block++) {
        uint64_t word = tag_of(block) | entry->address;
        /* One of libgcc's functions calls another, so a table may be announced twice. */
        if (!replace(block, word, is_added ? word : 0) && is_added)
            replace(block, 0, word);
    }
}

/* Old start-up files register their own module's .eh_frame, which the walker finds by itself. */
static bool is_a_modules_own(struct memory *memory, const struct cfi_entry *entry)
{
    struct checked_modules checked = {{0}, 0};
    const struct module *module = modules_find(memory, &checked, entry->address);
    return module && range_holds(module->cfi_start, module->cfi_size, entry->address, 1) &&
           range_holds(module->code_start, module->code_size, entry->start, 1);
}

static void list_frames(uint64_t frames, bool is_added)
{
    static const struct cfi_tables no_bases;
    struct memory memory;
    struct copied_cfi cfi;
    struct cfi_entry entry;
    memory_init(&memory, NULL);
    memory.method = MEMORY_KERNEL;
    copied_cfi_init(&cfi, &memory, UINT32_MAX);
    uint64_t at = frames;
    if (cfi_next_entry(&cfi.source, &no_bases, &at, &entry) != CFI_OK ||
        is_a_modules_own(&memory, &entry) || !reserve_table())
        return;
    /* libgcc takes a whole section, which starts with a CIE. LLVM's libunwind takes one FDE. */
    bool is_section = entry.address != frames;
    do
        list_entry(&entry, is_added);
    while (is_section && cfi_next_entry(&cfi.source, &no_bases, &at, &entry) == CFI_OK);
}

void walk_register_frames(const void *frames)
{
    list_frames((uint64_t)frames, true);
}

void walk_deregister_frames(const void *frames)
{
    list_frames((uint64_t)frames, false);
}

__attribute__((noinline)) static bool covers(struct memory *memory, uint64_t address, uint64_t pc)
{
    static const struct cfi_tables no_bases;
    struct copied_cfi cfi;
    struct cfi_entry entry;
    copied_cfi_init(&cfi, memory, 1);
    return cfi_read_entry(&cfi.source, &no_bases, address, pc, &entry) == CFI_OK;
}

uint64_t registered_find(struct memory *memory, uint64_t pc)
{
    if (!table || memory->process)
        return 0;
    uint64_t block = pc / BLOCK_SIZE, tag = tag_of(block);
    for (unsigned probe = 0; probe < PROBES; probe++) {
        uint64_t word = atomic_load_explicit(slot_for(block, probe), memory_order_relaxed);
        if (word && !((word ^ tag) >> ADDRESS_BITS) && covers(memory, word ^ tag, pc))
            return word ^ tag;
    }
    return 0;
}
