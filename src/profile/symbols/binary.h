/* An ELF file with its debug information. Addresses are the file's own virtual ones. */
#ifndef PROFILE_SYMBOLS_BINARY_H
#define PROFILE_SYMBOLS_BINARY_H

#include "profile/profile.h"
#include "profile/symbols/symbol_table.h"

#include <elfutils/libdwfl.h>

/* What tells the file that a process loaded from another at the same path. */
struct file_identity {
    const char *path;
    const char *build_id;       /* in hex. If empty, the size and time must match; NULL for any */
    uint64_t size, modified_ns; /* since 1970 */
    debug_fetcher *fetch;       /* where else its debug file may come from, or NULL */
};

/* Captures store these numbers. */
enum name_quality { NAMES_NONE, NAMES_FROM_SYMBOLS, NAMES_FROM_DWARF };

struct binary {
    Dwfl *session;
    Dwfl_Module *module;
    Elf *elf;
    uint16_t machine;
    struct symbol_table *symbols;   /* see binary_symbols() */
    struct symbol_table *variables; /* see binary_variables() */
    Dwfl_Callbacks callbacks;
    char *debug_path;
    debug_fetcher *fetch;
    bool with_parameters; /* in the names that it gives; false until its user sets it */
};

struct named_frame {
    const char *name, *file;
    uint32_t line;
};

/* A range of code. Its end is only an upper bound when no symbol gives its size. */
struct extent {
    uint64_t start, end;
};

/* Returns NULL and says why, in words that follow the file's name. */
struct binary *binary_open(const struct file_identity *identity, const char **problem);
void binary_close(struct binary *binary);

/* Gives a descriptor for the file at `index` among those that have had this path, or -1 past the
 * last. binary_open() tries these when the path itself has another file, or none. */
typedef int spare_file_opener(const char *path, size_t index);
void binary_find_spares_with(spare_file_opener *opener);

struct symbol_table *binary_symbols(struct binary *binary);

/* These name locks. */
struct symbol_table *binary_variables(struct binary *binary);

/* NULL when there is no debug information. */
Dwarf *binary_dwarf(struct binary *binary, uint64_t *bias);

/* The bytes that the file loads at an address, and how many follow. NULL when there are none. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *size);

/* Finds the function that holds the address; failing that, the extent is the address alone.
 * Returns its name, to g_free(), or NULL when it has none. */
char *binary_function(struct binary *binary, uint64_t address, struct extent *extent);

/* The same for an entry of a procedure linkage table. The extent stays when it is none. */
char *binary_plt_entry(struct binary *binary, uint64_t address, struct extent *extent);

/* Calls `take` for each of the sorted addresses that has debug information, with its frames,
 * innermost first. The outermost has no name. Returns false if the .dwo or .dwp file that tells
 * the inlined frames of some address could not be read. */
bool binary_inlines(struct binary *binary, const uint64_t *addresses, size_t count,
                    void (*take)(size_t index, struct named_frame *frames, size_t depth,
                                 void *data),
                    void *data);

/* When binary_dwarf() gave NULL: the file whose debug sections this libelf cannot inflate, if any.
 */
const char *binary_unread_zstd(struct binary *binary);

/* libdwfl's find_debuginfo callback, for a module whose user data is its binary. */
int find_debug_file(Dwfl_Module *module, void **binary, const char *name, Dwarf_Addr base,
                    const char *file, const char *link, GElf_Word checksum, char **found);

/* The folders that hold debug files, with ":" between them. g_free() it. */
char *debug_folders(void);

/* g_free() it. */
char *spell_build_id(const uint8_t *bytes, size_t size);
GString *parse_build_id(const char *hex);

#endif
