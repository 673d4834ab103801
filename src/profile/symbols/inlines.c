/* Lines and inlined frames. libdw's own lookups walk a whole unit for each address, and need
 * .debug_aranges, which clang leaves out. Here each unit is walked once, for all addresses. */
#include "profile/symbols/origin.h"

#include <dwarf.h>
#include <string.h>

enum { MAX_NESTING = 512 };

/* An inlined call, and through `outer`, those that it lies in. */
struct scope {
    Dwarf_Die die;
    uint32_t outer; /* plus 1 */
};

struct search {
    const uint64_t *addresses;
    size_t count;
    uint64_t bias;
    bool with_parameters;
    uint32_t *innermost; /* scope of each address, plus 1 */
    GArray *scopes;
    GHashTable *names; /* by the address of the entry that declares the function */
    GStringChunk *paths;
    void (*take)(size_t index, struct named_frame *frames, size_t depth, void *data);
    void *data;
};

struct range_cursor {
    ptrdiff_t offset;
    Dwarf_Addr base;
    size_t first, past; /* the addresses in the current range */
};

static size_t first_from(const struct search *search, uint64_t address)
{
    size_t low = 0, high = search->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (search->addresses[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Moves to the entry's next range that holds some of the addresses. */
static bool next_hit(const struct search *search, Dwarf_Die *die, struct range_cursor *cursor)
{
    Dwarf_Addr start, end;
    while ((cursor->offset = dwarf_ranges(die, cursor->offset, &cursor->base, &start, &end)) > 0) {
        cursor->first = first_from(search, start + search->bias);
        cursor->past = first_from(search, end + search->bias);
        /* Linkers move the code that they discard to 0 or 1. */
        if (start > 1 && cursor->first < cursor->past)
            return true;
    }
    return false;
}

/* Makes an inlined call the innermost scope of its addresses. Returns it, or 0 if it has none. */
static uint32_t enter_call(struct search *search, Dwarf_Die *die, uint32_t outer)
{
    uint32_t scope = 0;
    for (struct range_cursor cursor = {0}; next_hit(search, die, &cursor);) {
        if (scope == 0)
            scope = g_array_append_vals(search->scopes, &(struct scope){*die, outer}, 1)->len;
        for (size_t i = cursor.first; i < cursor.past; i++)
            search->innermost[i] = scope;
    }
    return scope;
}

/* A function may be inside another's entry, as a lambda is, though its code is elsewhere. */
static void find_calls(struct search *search, Dwarf_Die *parent, uint32_t outer, bool may_hit,
                       int nesting)
{
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_haschildren(&die) || may_hit ? dwarf_tag(&die) : 0;
        if (tag == DW_TAG_inlined_subroutine) {
            uint32_t scope = may_hit ? enter_call(search, &die, outer) : 0;
            if (scope)
                find_calls(search, &die, scope, true, nesting + 1);
        } else if (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration)) {
            find_calls(search, &die, 0, next_hit(search, &die, &(struct range_cursor){0}),
                       nesting + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
                   tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                   tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type) {
            find_calls(search, &die, outer, may_hit, nesting + 1);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    return dwarf_formstring(dwarf_attr_integrate(die, name, &(Dwarf_Attribute){0}));
}

static uint32_t number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &(Dwarf_Attribute){0}), &number);
    return (uint32_t)number;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute link;
    for (int hops = 0; hops < 8; hops++)
        if (!(dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
              dwarf_attr(&die, DW_AT_specification, &link)) ||
            !dwarf_formref_die(&link, &die))
            break;
    return die;
}

/* Appends the namespaces and types around an entry. Entries do not point to their parents. */
static void append_qualifiers(GString *name, Dwarf_Die *target)
{
    Dwarf_Die die, next;
    Dwarf_Off offset = dwarf_dieoffset(target);
    if (!dwarf_diecu(target, &die, NULL, NULL))
        return;
    while (dwarf_child(&die, &die) == 0) {
        while (dwarf_siblingof(&die, &next) == 0 && dwarf_dieoffset(&next) <= offset)
            die = next;
        if (dwarf_dieoffset(&die) >= offset)
            return;
        const char *part = dwarf_diename(&die);
        if (!part && dwarf_tag(&die) == DW_TAG_namespace)
            part = "(anonymous namespace)";
        if (part)
            g_string_append_printf(name, "%s::", part);
    }
}

static char *spell_function(Dwarf_Die *call, Dwarf_Die *declaration, bool is_cxx,
                            bool with_parameters)
{
    /* In C a linkage name is an internal alias, such as glibc's __GI_memcpy. */
    const char *symbol = text_attribute(call, DW_AT_linkage_name);
    symbol = symbol ? symbol : text_attribute(call, DW_AT_MIPS_linkage_name);
    if (symbol && (g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R")))
        return spell_symbol(symbol, with_parameters);

    /* gcc gives none to C++ functions that are private to their file. */
    const char *plain = text_attribute(call, DW_AT_name);
    GString *name = g_string_new("");
    if (is_cxx)
        append_qualifiers(name, declaration);
    return g_string_free(g_string_append(name, plain ? plain : "[inlined]"), false);
}

static const char *function_name(struct search *search, Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Die declaration = declaration_of(*call);
    char *name = g_hash_table_lookup(search->names, declaration.addr);
    if (!name) {
        int language = dwarf_srclang(unit);
        bool is_c = language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
        name = spell_function(call, &declaration, !is_c, search->with_parameters);
        g_hash_table_insert(search->names, declaration.addr, name);
    }
    return name;
}

static const char *full_path(struct search *search, Dwarf_Die *unit, const char *file)
{
    const char *folder = text_attribute(unit, DW_AT_comp_dir);
    if (!file || !folder || *file == '/' || *folder != '/')
        return file ? file : "";
    g_autofree char *path = g_canonicalize_filename(file, folder);
    return g_string_chunk_insert_const(search->paths, path);
}

static void report_address(struct search *search, Dwarf_Die *unit, size_t index)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, search->addresses[index] - search->bias);
    Dwarf_Files *files = NULL;
    int line = 0;
    dwarf_lineno(row, &line);
    dwarf_getsrcfiles(unit, &files, NULL);

    struct named_frame frames[MAX_INLINE_DEPTH];
    size_t depth = 0;
    frames[0] = (struct named_frame){NULL, full_path(search, unit, dwarf_linesrc(row, NULL, NULL)),
                                     (uint32_t)line};
    for (uint32_t id = search->innermost[index]; id && depth + 1 < MAX_INLINE_DEPTH;) {
        struct scope *scope = &g_array_index(search->scopes, struct scope, id - 1);
        const char *file =
            dwarf_filesrc(files, number_attribute(&scope->die, DW_AT_call_file), NULL, NULL);
        frames[depth++].name = function_name(search, unit, &scope->die);
        frames[depth] = (struct named_frame){NULL, full_path(search, unit, file),
                                             number_attribute(&scope->die, DW_AT_call_line)};
        id = scope->outer;
    }
    search->innermost[index] = 0;
    if (row || depth > 0)
        search->take(index, frames, depth + 1, search->data);
}

bool binary_inlines(struct binary *binary, const uint64_t *addresses, size_t count,
                    void (*take)(size_t index, struct named_frame *frames, size_t depth,
                                 void *data),
                    void *data)
{
    struct search search = {.addresses = addresses, .count = count, .take = take, .data = data};
    Dwarf *dwarf = binary_dwarf(binary, &search.bias);
    if (!dwarf)
        return true;
    search.with_parameters = binary->with_parameters;
    search.innermost = g_new0(uint32_t, count);
    search.scopes = g_array_new(false, false, sizeof(struct scope));
    search.names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    search.paths = g_string_chunk_new(1 << 12);

    Dwarf_Die unit, split;
    uint8_t type;
    bool is_whole = true;
    for (Dwarf_CU *next = NULL;
         dwarf_get_units(dwarf, next, &next, NULL, &type, &unit, NULL) == 0;) {
        struct range_cursor cursor = {0};
        if (!next_hit(&search, &unit, &cursor))
            continue;
        bool is_split = type == DW_UT_skeleton &&
                        dwarf_cu_info(next, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
                        split.addr;
        is_whole = is_whole && (is_split || type != DW_UT_skeleton);
        find_calls(&search, is_split ? &split : &unit, 0, false, 0);
        do {
            for (size_t i = cursor.first; i < cursor.past; i++)
                report_address(&search, &unit, i);
        } while (next_hit(&search, &unit, &cursor));
    }
    g_string_chunk_free(search.paths);
    g_hash_table_unref(search.names);
    g_array_unref(search.scopes);
    g_free(search.innermost);
    return is_whole;
}
