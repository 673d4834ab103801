#include "check/gaps.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

/* Compilers align functions to at most a cache line. */
enum { MAX_PADDING = 64 };

struct function {
    struct range range;
    const char *name;
    bool local;
};

struct search {
    struct function *functions;
    size_t function_count;
    size_t next_function;
    const char *section;
    struct gaps gaps;
    size_t capacity;
};

static int compare_addresses(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

static int compare_ranges(const void *left, const void *right)
{
    return compare_addresses(((const struct range *)left)->start,
                             ((const struct range *)right)->start);
}

/* Among aliases, the exported name comes first. */
static int compare_functions(const void *left_item, const void *right_item)
{
    const struct function *left = left_item, *right = right_item;
    int order = compare_addresses(left->range.start, right->range.start);
    return order ? order : left->local - right->local;
}

static void add_functions(struct search *search, Elf *elf, Elf_Scn *table, size_t strings)
{
    Elf_Data *data = elf_getdata(table, NULL);
    if (!data)
        return;
    size_t most = search->function_count + data->d_size / sizeof(Elf64_Sym);
    search->functions = XRESIZEVEC(struct function, search->functions, most);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF && name)
            search->functions[search->function_count++] = (struct function){
                .range = {symbol.st_value, symbol.st_value + symbol.st_size},
                .name = name,
                .local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
            };
    }
}

/* Padding is shorter than the alignment that it reaches. */
static bool is_padding(struct range range)
{
    uint64_t size = range.end - range.start;
    return size < MAX_PADDING && size < (range.end & -range.end);
}

static void add_gap(struct search *search, struct range range, const char *function)
{
    struct gaps *gaps = &search->gaps;
    if (range.start >= range.end || (!function && is_padding(range)))
        return;
    if (gaps->count == search->capacity) {
        search->capacity = 2 * search->capacity + 16;
        gaps->items = XRESIZEVEC(struct gap, gaps->items, search->capacity);
    }
    gaps->items[gaps->count++] = (struct gap){range, function, search->section};
    gaps->uncovered_size += range.end - range.start;
}

/* A symbol with no size, as assembly often has, reaches to the next one. */
static uint64_t function_end(const struct search *search, size_t index)
{
    struct range range = search->functions[index].range;
    if (range.end > range.start)
        return range.end;
    while (++index < search->function_count)
        if (search->functions[index].range.start > range.start)
            return search->functions[index].range.start;
    return UINT64_MAX;
}

static void split_at_functions(struct search *search, struct range hole)
{
    for (; search->next_function < search->function_count; search->next_function++) {
        const struct function *function = &search->functions[search->next_function];
        if (function->range.start >= hole.end)
            break;
        struct range part = {function->range.start, function_end(search, search->next_function)};
        if (part.start < hole.start) {
            if (function->range.end <= hole.start)
                continue;
            part.start = hole.start;
        }
        add_gap(search, (struct range){hole.start, part.start}, NULL);
        bool goes_on = part.end > hole.end;
        hole.start = part.end = goes_on ? hole.end : part.end;
        add_gap(search, part, function->name);
        if (goes_on)
            break;
    }
    add_gap(search, hole, NULL);
}

static void search_section(struct search *search, struct range code, const struct range *covered,
                           size_t count)
{
    search->gaps.code_size += code.end - code.start;
    search->next_function = 0;
    for (size_t i = 0; i < count && covered[i].start < code.end; i++) {
        if (covered[i].start > code.start)
            split_at_functions(search, (struct range){code.start, covered[i].start});
        if (covered[i].end > code.start)
            code.start = covered[i].end;
    }
    if (code.start < code.end)
        split_at_functions(search, code);
}

struct gaps find_gaps(const struct binary *binary, struct range *covered, size_t covered_count)
{
    struct search search = {.functions = XNEWVEC(struct function, 1)};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            add_functions(&search, binary->elf, section, header.sh_link);
    qsort(search.functions, search.function_count, sizeof *search.functions, compare_functions);
    qsort(covered, covered_count, sizeof *covered, compare_ranges);

    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        search.section = binary_section_name(binary, &header);
        struct range code = {header.sh_addr, header.sh_addr + header.sh_size};
        search_section(&search, code, covered, covered_count);
    }
    free(search.functions);
    return search.gaps;
}
