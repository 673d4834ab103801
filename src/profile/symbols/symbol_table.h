/* The functions of one file, by address. */
#ifndef PROFILE_SYMBOLS_SYMBOL_TABLE_H
#define PROFILE_SYMBOLS_SYMBOL_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct symbol {
    uint64_t start, size;
    const char *name; /* as the file spells it; the table does not copy it */
    bool is_public, is_weak;
    uint64_t reach; /* the highest end of this symbol and those before it */
};

struct symbol_table {
    GArray *symbols; /* struct symbol: once sorted, by start and then with the best alias last */
    bool is_sorted;
    bool has_locals; /* so it is not stripped, and every function has a symbol */
};

struct symbol_table *symbol_table_new(void);
void symbol_table_free(struct symbol_table *table);
void symbol_table_add(struct symbol_table *table, struct symbol symbol);

/* The innermost symbol whose range holds the address, or NULL. */
const struct symbol *symbol_covering(struct symbol_table *table, uint64_t address);

/* The last symbol that starts at or before the address, or NULL. */
const struct symbol *symbol_before(struct symbol_table *table, uint64_t address);

/* A symbol's name as reports show it: demangled, with no arguments, version or clone suffix.
 * g_free() it. */
char *spell_symbol(const char *symbol, bool with_parameters);

#endif
