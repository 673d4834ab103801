/* Reads a loaded module's dynamic symbol table. */
#include "walk/modules/modules.h"
#include "walk/walker.h"

#include <elf.h>

enum { MAX_SYMBOLS = 1 << 20, MAX_CHAIN = 4096, MAX_NAME_SIZE = 1024, NAME_PIECE = 64 };

struct symbol_table {
    struct memory *memory;
    uint64_t symbols, names;
    bool is_gnu;              /* DT_GNU_HASH, not DT_HASH */
    uint64_t buckets, chains; /* `chains` is where the word of symbol 0 would be */
    uint32_t bucket_count;
};

/* 0 if it cannot be read. */
static uint32_t word_at(const struct symbol_table *table, uint64_t array, uint64_t index)
{
    uint32_t word;
    return memory_read_process(table->memory, array + 4 * index, &word, sizeof word) ? word : 0;
}

/* glibc relocates these addresses in place, except in the vDSO; musl never does. */
static uint64_t dynamic_address(struct memory *memory, const struct module *module, int64_t tag)
{
    uint64_t address = module->dynamic ? elf_dynamic_value(memory, module->dynamic, tag) : 0;
    return address && address < module->info.start ? address + module->info.bias : address;
}

static bool open_table(struct memory *memory, const struct module *module,
                       struct symbol_table *table)
{
    uint64_t gnu_hash = dynamic_address(memory, module, DT_GNU_HASH);
    uint64_t hash = gnu_hash ? gnu_hash : dynamic_address(memory, module, DT_HASH);
    *table = (struct symbol_table){.memory = memory,
                                   .symbols = dynamic_address(memory, module, DT_SYMTAB),
                                   .names = dynamic_address(memory, module, DT_STRTAB),
                                   .is_gnu = gnu_hash != 0};
    if (!hash)
        return false;
    /* A GNU table begins with the count of buckets, the first hashed symbol, the size of its Bloom
     * filter and a shift. The older kind begins with the counts of buckets and symbols. */
    table->bucket_count = word_at(table, hash, 0);
    table->buckets = gnu_hash ? hash + 16 + 8 * (uint64_t)word_at(table, hash, 2) : hash + 8;
    table->chains = table->buckets + 4 * (uint64_t)table->bucket_count -
                    (gnu_hash ? 4 * (uint64_t)word_at(table, hash, 1) : 0);
    return table->bucket_count && table->bucket_count <= MAX_SYMBOLS;
}

/* The next symbol in the same bucket, or 0. */
static uint32_t next_in_chain(const struct symbol_table *table, uint32_t index)
{
    uint32_t word = word_at(table, table->chains, index);
    if (!table->is_gnu)
        return word;
    return !word || word & 1 ? 0 : index + 1;
}

/* In a GNU table the last symbol ends the chain that starts highest. */
static uint32_t count_symbols(const struct symbol_table *table)
{
    if (!table->is_gnu)
        return word_at(table, table->buckets - 4, 0);
    uint32_t last = 0;
    for (uint32_t i = 0; i < table->bucket_count; i++) {
        uint32_t first = word_at(table, table->buckets, i);
        last = first > last ? first : last;
    }
    while (last && last < MAX_SYMBOLS && next_in_chain(table, last))
        last++;
    return last + 1;
}

static uint32_t hash_name(const struct symbol_table *table, const char *name)
{
    uint32_t hash = table->is_gnu ? 5381 : 0;
    for (; *name; name++) {
        hash = hash * (table->is_gnu ? 33 : 16) + (uint8_t)*name;
        if (!table->is_gnu)
            hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

static bool read_symbol(const struct symbol_table *table, uint64_t index, Elf64_Sym *symbol)
{
    return memory_read_process(table->memory, table->symbols + index * sizeof *symbol, symbol,
                               sizeof *symbol);
}

static bool has_name(const struct symbol_table *table, const Elf64_Sym *symbol, const char *name)
{
    char actual;
    for (uint64_t at = table->names + symbol->st_name;
         memory_read_process(table->memory, at, &actual, 1) && actual == *name; at++, name++)
        if (!actual)
            return true;
    return false;
}

/* Of several versions of a symbol, dlsym() gives the one that is not marked hidden. */
static bool is_old_version(struct memory *memory, const struct module *module, uint64_t index)
{
    uint64_t versions = dynamic_address(memory, module, DT_VERSYM);
    uint16_t version;
    return versions &&
           memory_read_process(memory, versions + 2 * index, &version, sizeof version) &&
           version & 0x8000;
}

bool elf_find_symbol(struct memory *memory, const struct module *module, const char *name,
                     uint64_t *address, uint64_t *size)
{
    struct symbol_table table;
    Elf64_Sym symbol;
    if (!open_table(memory, module, &table))
        return false;
    uint32_t index = word_at(&table, table.buckets, hash_name(&table, name) % table.bucket_count);
    for (unsigned count = 0; index && count < MAX_CHAIN && read_symbol(&table, index, &symbol);
         count++, index = next_in_chain(&table, index)) {
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS ||
            ELF64_ST_TYPE(symbol.st_info) == STT_TLS || !has_name(&table, &symbol, name) ||
            is_old_version(memory, module, index))
            continue;
        *address = module->info.bias + symbol.st_value;
        *size = symbol.st_size;
        return true;
    }
    return false;
}

/* In aligned pieces, which never cross into a page that may be unmapped. */
static bool copy_name(struct memory *memory, uint64_t address, char name[MAX_NAME_SIZE])
{
    for (size_t used = 0; used < MAX_NAME_SIZE;) {
        size_t piece = NAME_PIECE - (address + used) % NAME_PIECE;
        piece = piece < MAX_NAME_SIZE - used ? piece : MAX_NAME_SIZE - used;
        if (!memory_read_process(memory, address + used, name + used, piece))
            return false;
        for (; piece; piece--)
            if (!name[used++])
                return true;
    }
    return false;
}

/* A module with no id is another process's, and the caller answers for it. */
static bool is_loaded(const struct module *module)
{
    struct sigwalk_frame frame = {0};
    if (module->id)
        walk_native_frame(module->info.start, &frame);
    return frame.module == module->id;
}

static void visit_functions(struct memory *memory, const struct module *module,
                            walk_export_visitor *visit, void *data)
{
    struct symbol_table table;
    Elf64_Sym symbol;
    char name[MAX_NAME_SIZE];
    if (!is_loaded(module) || !open_table(memory, module, &table))
        return;
    uint32_t count = count_symbols(&table);
    for (uint32_t i = 1; i < count && i < MAX_SYMBOLS && read_symbol(&table, i, &symbol); i++) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
            !copy_name(memory, table.names + symbol.st_name, name))
            continue;
        /* Another library may have taken the address while this was read. */
        if (!is_loaded(module))
            return;
        visit(data, symbol.st_value, symbol.st_size, name);
    }
}

void walk_visit_exports(uint32_t module, walk_export_visitor *visit, void *data)
{
    struct memory memory;
    memory_init(&memory, NULL);
    memory.method = MEMORY_KERNEL;
    if (module_by_id(module))
        visit_functions(&memory, module_by_id(module), visit, data);
}

void walk_visit_exports_through(const struct sigwalk_module *module,
                                const struct sigwalk_reader *reader, walk_export_visitor *visit,
                                void *data)
{
    struct walk_process process = {.memory = *reader};
    struct memory memory;
    struct module described;
    memory_init_process(&memory, &process);
    if (elf_describe(&memory, &(struct loaded_file){.header = module->start}, &described))
        visit_functions(&memory, &described, visit, data);
}
