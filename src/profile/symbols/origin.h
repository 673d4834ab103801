/* Native addresses, grouped by what can name them: an ELF file, or a process's generated code. */
#ifndef PROFILE_SYMBOLS_ORIGIN_H
#define PROFILE_SYMBOLS_ORIGIN_H

#include "profile/builder.h"
#include "profile/symbols/binary.h"

enum { MAX_INLINE_DEPTH = CAPTURE_MAX_INLINE_DEPTH };

/* One address, and once it is named, its frames. */
struct site {
    uint64_t address;
    const struct source_frame *frames;
    uint32_t frame_count;
    bool must_save;                /* named from a file, not from the capture */
    struct location *locations[2]; /* by whether the frame was guessed */
};

struct origin {
    struct mapping mapping;
    struct file_identity file;
    const struct process *process; /* for generated code, else NULL */
    GPtrArray *sites;              /* in order of address once they are named */
    GHashTable *location_ids[2];   /* plus 1, by whether guessed and then by address */
    struct symbol_table *exports;  /* or NULL */
    enum name_quality quality;     /* of the sites' names */
    const char *problem; /* why its file could not name some site, as binary_open() says it */
};

struct origin *intern_module(struct builder *builder, const struct recorded_module *module);
struct origin *intern_generated_code(struct builder *builder, const struct process *process);
void origin_release(struct origin *origin);

/* These add the list of the reader's current record. `origin` is NULL if its definition was lost.
 */
void add_exports(struct builder *builder, struct origin *origin, struct record_reader *reader);
void add_saved_symbols(struct builder *builder, const struct symbols_subject *subject,
                       struct record_reader *reader);

struct site *intern_site(struct builder *builder, struct origin *origin, uint64_t address);
/* Returns a location, which has no frames until name_addresses(). */
uint32_t intern_address(struct builder *builder, struct origin *origin, uint64_t address,
                        bool guessed);

/* `frames` are the innermost first, and their strings are interned. */
void name_site(struct builder *builder, const struct origin *origin, struct site *site,
               const struct named_frame *frames, size_t count);

/* The index of the first site at or after an address. They must be in order. */
size_t first_site_from(const struct origin *origin, uint64_t address);

/* Names the kernel's sites, which must be in order. Returns NULL, or why it could not. */
const char *name_from_kallsyms(struct builder *builder, struct origin *origin);

/* Names the sites of generated code from /tmp/perf-PID.map. They must be in order. */
void read_perf_map(struct builder *builder, struct origin *origin);

/* Gives every location its frames. */
void name_addresses(struct builder *builder);

static inline const struct origin *origin_of(const struct mapping *mapping)
{
    return (const struct origin *)mapping;
}

#endif
