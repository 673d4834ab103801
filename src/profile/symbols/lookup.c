#include "profile/symbols/lookup.h"

#include "profile/function_names.h"
#include "profile/nearest.h"
#include "profile/symbols/binary.h"

#include <string.h>

enum { SUGGESTIONS = 5 };

static void clear_found(void *found)
{
    g_free(((struct found_function *)found)->symbol);
}

struct lookup *lookup_new(const char *wanted)
{
    struct lookup *lookup = g_new(struct lookup, 1);
    *lookup = (struct lookup){wanted, g_array_new(false, false, sizeof(struct found_function)),
                              g_array_new(false, false, sizeof(struct found_function)),
                              g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(lookup->found, clear_found);
    g_array_set_clear_func(lookup->endings, clear_found);
    return lookup;
}

void lookup_free(struct lookup *lookup)
{
    g_array_unref(lookup->found);
    g_array_unref(lookup->endings);
    g_ptr_array_unref(lookup->other_names);
    g_free(lookup);
}

static bool is_named(const struct symbol *symbol, const char *name, const char *wanted)
{
    return strcmp(name, wanted) == 0 || strcmp(symbol->name, wanted) == 0;
}

static void add_found(GArray *all, const char *path, const struct symbol *symbol)
{
    for (size_t i = 0; i < all->len; i++)
        if (g_array_index(all, struct found_function, i).address == symbol->start)
            return;
    struct found_function found = {path, symbol->start, symbol->size, g_strdup(symbol->name)};
    g_array_append_val(all, found);
}

bool lookup_in_file(struct lookup *lookup, const char *path)
{
    struct binary *binary = binary_open(&(struct file_identity){.path = path}, &(const char *){0});
    if (!binary)
        return false;
    const GArray *symbols = binary_symbols(binary)->symbols;
    bool takes_endings = lookup->endings->len == 0,
         has_parameters =
             g_str_has_suffix(lookup->wanted, ")") || g_str_has_suffix(lookup->wanted, " const");
    for (size_t i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        char *name = spell_symbol(symbol->name, has_parameters);
        g_ptr_array_add(lookup->other_names, name);
        if (strstr(symbol->name, ".cold"))
            continue;
        if (is_named(symbol, name, lookup->wanted))
            add_found(lookup->found, path, symbol);
        else if (takes_endings && is_short_name(name, lookup->wanted))
            add_found(lookup->endings, path, symbol);
    }
    binary_close(binary);
    return true;
}

char *lookup_nearest(struct lookup *lookup)
{
    GPtrArray *names = lookup->other_names;
    g_ptr_array_add(names, NULL);
    char *nearest = nearest_names(lookup->wanted, (const char *const *)names->pdata, SUGGESTIONS);
    g_ptr_array_set_size(names, (int)names->len - 1);
    return nearest;
}
