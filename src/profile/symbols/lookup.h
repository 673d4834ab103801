/* Finds functions in an ELF file by the names that reports give them. */
#ifndef PROFILE_SYMBOLS_LOOKUP_H
#define PROFILE_SYMBOLS_LOOKUP_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct found_function {
    const char *path;
    uint64_t address, size; /* within the file */
    char *symbol;           /* as the file spells it, which tells overloads and clones apart */
};

/* The matches so far, and the names to suggest if there are none. */
struct lookup {
    const char *wanted;
    GArray *found;   /* struct found_function: one for each address */
    GArray *endings; /* the same, for those that it is short for, in the first file that has any */
    GPtrArray *other_names;
};

/* `wanted` is a name such as ns::Type::method, the end of one, or a symbol. */
struct lookup *lookup_new(const char *wanted);
void lookup_free(struct lookup *lookup);

/* Searches a file and its debug file, leaving out .cold parts, which are never called. `path`
 * must outlive the lookup. Returns false if it is not a readable ELF file. */
bool lookup_in_file(struct lookup *lookup, const char *path);

/* A few names like the wanted one, with ", " between them, or NULL. g_free() it. */
char *lookup_nearest(struct lookup *lookup);

#endif
