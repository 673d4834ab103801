/* Which function holds an address: by its symbol, or else by its unwind information. */
#include "profile/symbols/binary.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_INSTRUCTION = 15 };

/* .eh_frame_hdr, as every linker writes it. libdw does not tell where an FDE starts. */
struct search_table {
    uint8_t version, pointer_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
};

struct search_entry {
    int32_t start, description;
};

static uint64_t search_table_address(const struct binary *binary)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME)
            return segment.p_vaddr;
    return 0;
}

/* From the last FDE that starts at or before the address, to the next. */
static bool between_fdes(const struct binary *binary, uint64_t address, struct extent *extent)
{
    uint64_t base = search_table_address(binary);
    size_t size = 0;
    const uint8_t *bytes = base ? binary_bytes(binary, base, &size) : NULL;
    struct search_table table;
    struct search_entry entry;
    if (!bytes || size < sizeof table)
        return false;
    memcpy(&table, bytes, sizeof table);
    if (table.version != 1 || table.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        table.count_encoding != DW_EH_PE_udata4 ||
        table.count > (size - sizeof table) / sizeof entry)
        return false;

    *extent = (struct extent){0, base};
    for (size_t low = 0, high = table.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        memcpy(&entry, bytes + sizeof table + middle * sizeof entry, sizeof entry);
        uint64_t start = base + (uint64_t)entry.start;
        if (start <= address) {
            extent->start = start;
            low = middle + 1;
        } else {
            extent->end = start;
            high = middle;
        }
    }
    extent->end = MAX(extent->end, address + 1);
    return true;
}

static bool has_fde(struct binary *binary, uint64_t address, bool *is_signal_frame)
{
    Dwarf_Addr bias;
    Dwarf_CFI *frames = dwfl_module_eh_cfi(binary->module, &bias);
    Dwarf_Frame *frame;
    if (!frames || dwarf_cfi_addrframe(frames, address - bias, &frame) != 0)
        return false;
    dwarf_frame_info(frame, NULL, NULL, is_signal_frame);
    free(frame);
    return true;
}

/* Assembly may have neither .size nor CFI. Where no symbol is missing, it runs on to the next one.
 * `extent` comes in with the start of the last FDE before the address. */
static char *unsized_function(struct binary *binary, uint64_t address, struct extent *extent)
{
    struct symbol_table *symbols = binary_symbols(binary);
    const struct symbol *symbol = symbol_before(symbols, address);
    bool runs_on = symbol && symbols->has_locals && symbol->reach <= symbol->start &&
                   symbol->start > extent->start;
    if (!symbol || !(runs_on || symbol->start == address)) {
        *extent = (struct extent){address, address + 1};
        return NULL;
    }
    bool is_last = symbol == symbol_before(symbols, UINT64_MAX);
    *extent =
        (struct extent){symbol->start, is_last ? address + LONGEST_INSTRUCTION : symbol[1].start};
    return spell_symbol(symbol->name, binary->with_parameters);
}

static bool is_writable(const struct binary *binary, uint64_t address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz)
            return (segment.p_flags & (PF_W | PF_X)) == PF_W;
    return false;
}

/* A lock may be one of many in a struct or an array. */
static char *variable_name(struct binary *binary, uint64_t address, struct extent *extent)
{
    const struct symbol *symbol = symbol_covering(binary_variables(binary), address);
    *extent = (struct extent){address, address + 1};
    g_autofree char *name = symbol ? spell_symbol(symbol->name, binary->with_parameters) : NULL;
    return !symbol || symbol->start == address
               ? g_steal_pointer(&name)
               : g_strdup_printf("%s+%" G_GUINT64_FORMAT, name, address - symbol->start);
}

char *binary_function(struct binary *binary, uint64_t address, struct extent *extent)
{
    struct symbol_table *symbols = binary_symbols(binary);
    const struct symbol *symbol = symbol_covering(symbols, address);
    if (symbol) {
        *extent = (struct extent){symbol->start, symbol->start + symbol->size};
        return spell_symbol(symbol->name, binary->with_parameters);
    }
    if (is_writable(binary, address))
        return variable_name(binary, address, extent);
    *extent = (struct extent){0};
    char *entry = binary_plt_entry(binary, address, extent);
    if (extent->end)
        return entry;

    bool is_signal_frame = false;
    if (!between_fdes(binary, address, extent) || !has_fde(binary, address, &is_signal_frame))
        return unsized_function(binary, address, extent);
    /* A symbol with no size still names the FDE that starts with it. That of a signal
     * trampoline starts a byte early, so that it holds the return address less one. */
    symbol = symbol_before(symbols, extent->start + is_signal_frame);
    return symbol && symbol->start >= extent->start
               ? spell_symbol(symbol->name, binary->with_parameters)
               : NULL;
}
