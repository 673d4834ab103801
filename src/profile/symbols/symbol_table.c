#include "profile/symbols/symbol_table.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <stdlib.h>
#include <string.h>

struct symbol_table *symbol_table_new(void)
{
    struct symbol_table *table = g_new0(struct symbol_table, 1);
    table->symbols = g_array_new(false, false, sizeof(struct symbol));
    return table;
}

void symbol_table_free(struct symbol_table *table)
{
    g_array_unref(table->symbols);
    g_free(table);
}

void symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
    g_array_append_val(table->symbols, symbol);
    table->is_sorted = false;
    table->has_locals = table->has_locals || !symbol.is_public;
}

/* Lower for the alias that a programmer would call: malloc, not __libc_malloc or cfree@GLIBC. */
static size_t obscurity(const struct symbol *symbol)
{
    const char *version = symbol->name + strcspn(symbol->name, "@");
    bool is_old_version = version[0] == '@' && version[1] != '@';
    size_t underscores = MIN(strspn(symbol->name, "_"), 7);
    size_t rank = (size_t)!symbol->is_public << 4 | underscores << 1 | is_old_version;
    return rank << 32 | (size_t)(version - symbol->name) << 1 | symbol->is_weak;
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (obscurity(a) != obscurity(b))
        return obscurity(a) > obscurity(b) ? -1 : 1;
    return strcmp(b->name, a->name);
}

static void sort(struct symbol_table *table)
{
    g_array_sort(table->symbols, compare_symbols);
    uint64_t reach = 0;
    for (size_t i = 0; i < table->symbols->len; i++) {
        struct symbol *symbol = &g_array_index(table->symbols, struct symbol, i);
        symbol->reach = reach = MAX(reach, symbol->start + symbol->size);
    }
    table->is_sorted = true;
}

const struct symbol *symbol_before(struct symbol_table *table, uint64_t address)
{
    if (!table->is_sorted)
        sort(table);
    const struct symbol *symbols = (const struct symbol *)table->symbols->data;
    size_t low = 0, high = table->symbols->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &symbols[low - 1] : NULL;
}

const struct symbol *symbol_covering(struct symbol_table *table, uint64_t address)
{
    const struct symbol *symbol = symbol_before(table, address);
    for (; symbol && symbol->reach > address; symbol--)
        if (address - symbol->start < symbol->size)
            return symbol;
    return NULL;
}

/* Only known suffixes go, because Go and assembly have dots in their real names. */
static void cut_clone_suffix(char *name)
{
    static const char *const numbered[] = {".part.",        ".isra.",     ".constprop.",
                                           ".cold.",        ".lto_priv.", ".llvm.",
                                           ".specialized.", ".__uniq.",   ".localalias."};
    for (char *dot = name; *dot && (dot = strchr(dot + 1, '.'));) {
        bool is_clone = strcmp(dot, ".cold") == 0 || strcmp(dot, ".localalias") == 0;
        for (size_t i = 0; i < G_N_ELEMENTS(numbered) && !is_clone; i++)
            is_clone =
                g_str_has_prefix(dot, numbered[i]) && g_ascii_isdigit(dot[strlen(numbered[i])]);
        if (is_clone)
            *dot = '\0';
    }
}

/* Reads one of the escapes of Rust's legacy mangling, such as $LT$ or $uf6$. 0 if it is none. */
static gunichar take_rust_escape(const char **text)
{
    static const char *const escapes[] = {"$SP$", "$BP$", "$RF$", "$LT$",
                                          "$GT$", "$LP$", "$RP$", "$C$"};
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++) {
        if (g_str_has_prefix(*text, escapes[i])) {
            *text += strlen(escapes[i]);
            return (gunichar) "@*&<>(),"[i];
        }
    }
    char *end;
    uint64_t code = g_str_has_prefix(*text, "$u") ? g_ascii_strtoull(*text + 2, &end, 16) : 0;
    if (!code || code > UINT32_MAX || *end != '$' || !g_unichar_validate((gunichar)code))
        return 0;
    *text = end + 1;
    return (gunichar)code;
}

/* libiberty leaves the rest of a path's part as it is, from the first character outside ASCII. */
static GString *finish_rust_name(const char *name)
{
    GString *text = g_string_new("");
    while (*name) {
        gunichar escaped = take_rust_escape(&name);
        if (escaped) {
            g_string_append_unichar(text, escaped);
        } else if (g_str_has_prefix(name, "..")) {
            g_string_append(text, "::");
            name += 2;
        } else {
            g_string_append_c(text, *name++);
        }
    }
    return text;
}

/* Such a name ends with a hash: "17h", 16 digits and "E". */
static bool is_legacy_rust(const char *symbol)
{
    const char *hash = g_strrstr(symbol, "17h");
    return g_str_has_prefix(symbol, "_ZN") && hash && strspn(hash + 3, "0123456789abcdef") == 16;
}

char *spell_symbol(const char *symbol, bool with_parameters)
{
    int style = DMGL_AUTO | DMGL_ANSI | (with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0);
    char *name = g_strndup(symbol, strcspn(symbol, "@"));
    cut_clone_suffix(name);
    char *demangled = name[0] == '_' ? cplus_demangle(name, style) : NULL;
    if (!demangled)
        return name;
    GString *text = is_legacy_rust(name) ? finish_rust_name(demangled) : g_string_new(demangled);
    g_string_replace(text, "[abi:cxx11]", "", 0);
    free(demangled);
    g_free(name);
    return g_string_free(text, false);
}
