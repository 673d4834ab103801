/* PLT entries have no symbols. Each jumps through a slot whose relocation names its target. */
#include "profile/symbols/binary.h"

#include <gelf.h>
#include <string.h>

enum { USUAL_ENTRY_SIZE = 16 };

/* jmp *slot(%rip), perhaps after endbr64 and a bnd prefix. */
static uint64_t x86_64_slot(const uint8_t *code, size_t size, uint64_t address)
{
    size_t at = size >= 4 && memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += at < size && code[at] == 0xf2;
    int32_t displacement;
    if (at + 6 > size || code[at] != 0xff || code[at + 1] != 0x25)
        return 0;
    memcpy(&displacement, code + at + 2, sizeof displacement);
    return address + at + 6 + (uint64_t)displacement;
}

/* adrp x16, page; ldr x17, [x16, #offset] */
static uint64_t aarch64_slot(const uint8_t *code, size_t size, uint64_t address)
{
    uint32_t pair[2];
    for (size_t at = 0; at + sizeof pair <= size; at += sizeof *pair) {
        memcpy(pair, code + at, sizeof pair);
        if ((pair[0] & 0x9f00001f) != 0x90000010 || (pair[1] & 0xffc003ff) != 0xf9400211)
            continue;
        uint64_t pages = (pair[0] >> 29 & 3) | (pair[0] >> 5 & 0x7ffff) << 2, sign = 1 << 20;
        return ((((address + at) >> 12) + ((pages ^ sign) - sign)) << 12) +
               (pair[1] >> 10 & 0xfff) * sizeof(uint64_t);
    }
    return 0;
}

static const char *target_of(struct binary *binary, const GElf_Shdr *header,
                             const GElf_Rela *relocation)
{
    /* An indirect function has no symbol index. The addend is its resolver, which has its name. */
    if (GELF_R_SYM(relocation->r_info) == 0) {
        const struct symbol *resolver =
            symbol_covering(binary_symbols(binary), (uint64_t)relocation->r_addend);
        return resolver ? resolver->name : NULL;
    }
    Elf_Scn *symbols = elf_getscn(binary->elf, header->sh_link);
    GElf_Shdr symbols_header;
    GElf_Sym symbol;
    if (!gelf_getshdr(symbols, &symbols_header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(binary->elf, symbols_header.sh_link, symbol.st_name);
}

/* The PLT's own relocations are few and come last, so the search runs backwards. */
static const char *symbol_in_slot(struct binary *binary, uint64_t slot)
{
    size_t sections = 0;
    elf_getshdrnum(binary->elf, &sections);
    while (sections-- > 0) {
        Elf_Scn *section = elf_getscn(binary->elf, sections);
        GElf_Shdr header;
        GElf_Rela relocation;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; gelf_getrela(data, i, &relocation); i++)
            if (relocation.r_offset == slot)
                return target_of(binary, &header, &relocation);
    }
    return NULL;
}

static bool find_entry(const struct binary *binary, uint64_t address, struct extent *extent)
{
    size_t names = 0;
    elf_getshdrstrndx(binary->elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        const char *name = elf_strptr(binary->elf, names, header.sh_name);
        if (!name || !(g_str_has_prefix(name, ".plt") || strcmp(name, ".iplt") == 0))
            return false;
        uint64_t size = header.sh_entsize ? header.sh_entsize : USUAL_ENTRY_SIZE;
        extent->start = address - (address - header.sh_addr) % size;
        extent->end = extent->start + size;
        return true;
    }
    return false;
}

char *binary_plt_entry(struct binary *binary, uint64_t address, struct extent *extent)
{
    size_t size;
    const uint8_t *code =
        find_entry(binary, address, extent) ? binary_bytes(binary, extent->start, &size) : NULL;
    if (!code)
        return NULL;
    size = MIN(size, extent->end - extent->start);
    uint64_t slot = binary->machine == EM_X86_64    ? x86_64_slot(code, size, extent->start)
                    : binary->machine == EM_AARCH64 ? aarch64_slot(code, size, extent->start)
                                                    : 0;
    const char *target = slot ? symbol_in_slot(binary, slot) : NULL;
    g_autofree char *name = target ? spell_symbol(target, false) : NULL;
    return name ? g_strconcat(name, "@plt", NULL) : NULL;
}
