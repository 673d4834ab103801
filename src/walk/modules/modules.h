/* The ELF files that walks have met. Entries are added without a lock, and only their atomic
 * fields change. */
#ifndef WALK_MODULES_MODULES_H
#define WALK_MODULES_MODULES_H

#include "walk/cfi/cfi.h"
#include "walk/memory/memory.h"

#include <elf.h>
#include <stdatomic.h>

/* Each module has a range of keys of its own in the rule cache. They all lie below this. */
#define MODULE_KEY_LIMIT (7ULL << 33)

enum { MAX_SEGMENTS = 256 };

/* A copy of CFI that nearly every search reads. Its address is 0 if there is none. */
struct cfi_excerpt {
    uint64_t address, size;
    uint8_t bytes[96];
};

struct module {
    struct sigwalk_module info;
    uint64_t key_offset; /* pc + key_offset is the pc's key in the rule cache */
    uint32_t id;
    _Atomic uint32_t ignored_by; /* a bit for each runtime that inspected it and claimed nothing */
    struct loaded_file file;
    uint64_t build_id_address, build_id_prefix; /* the build id's address and first 8 bytes, or 0 */
    uint64_t identity; /* a hash of the path, the layout and the contents */
    uint64_t entry, dynamic;
    /* Go switches stacks where its .debug_frame does not say so, and leaves only old frames above.
     */
    bool is_go;
    uint64_t code_start, code_size; /* from the first executable segment to the last */
    uint64_t cfi_start, cfi_size;
    struct cfi_tables tables;
    struct cfi_excerpt cfi_header, first_cies;
    _Atomic uint64_t debug_frames;               /* the address of a struct frame_index, or 0 */
    _Atomic uint32_t inspected_by, latest_claim; /* see step/claims.c */
};

static inline const struct module *module_by_id(uint32_t id)
{
    return (const struct module *)sigwalk_module_get(id);
}

/* The unloadable modules that one walk has found to be still there. */
struct checked_modules {
    uint16_t ids[4];
    unsigned next;
};

/* The module at `address`, or NULL. The first is quick, and knows only pages of the
 * calling process that were met lately. */
const struct module *modules_hinted(struct memory *memory, struct checked_modules *checked,
                                    uint64_t address);
const struct module *modules_search(struct memory *memory, struct checked_modules *checked,
                                    uint64_t address);

static inline const struct module *modules_find(struct memory *memory,
                                                struct checked_modules *checked, uint64_t address)
{
    const struct module *module = modules_hinted(memory, checked, address);
    return module ? module : modules_search(memory, checked, address);
}

/* The places that modules_hinted() reads, besides the module. */
const void *modules_presence_place(void);
_Atomic uint16_t *modules_hint_place(uint64_t address);

bool module_may_vanish(const struct module *module);
bool module_is_present(struct memory *memory, const struct module *module);

/* The address of a registered FDE that covers `pc`, or 0. */
uint64_t registered_find(struct memory *memory, uint64_t pc);

/* Stands in for a module, around one FDE. Its id is 0, and nothing about it is cached. */
static inline struct module registered_module(uint64_t entry)
{
    return (struct module){.tables = {.frames = entry, .frames_end = entry + 1}};
}

bool loader_find(struct memory *memory, uint64_t address, struct loaded_file *file);

/* Describes the file, identity included. Returns the size of its path, with the NUL, or 0 when it
 * cannot be read. */
size_t identity_read(struct memory *memory, const struct loaded_file *file, struct module *module);

/* Whether the module's file is mapped now. */
bool identity_holds(struct memory *memory, const struct module *module);

/* Whether a new module, with its text copied, is all of one file that the loader still lists. */
bool identity_confirm(struct memory *memory, const struct module *module);

/* Fills in what the file's headers say. `build_id` is left pointing into the file itself. */
bool elf_describe(struct memory *memory, const struct loaded_file *file, struct module *module);

bool elf_read_segment(struct memory *memory, const struct loaded_file *file, size_t index,
                      Elf64_Phdr *segment);

/* The address in the file of its first segment of this type. `file->segments` must be set. */
bool elf_find_segment(struct memory *memory, const struct loaded_file *file, uint32_t type,
                      uint64_t *address);

/* How far from its first page a file's program headers are loaded, by its copy on disk, or 0. */
uint64_t elf_stored_segments_place(const struct memory *memory, const struct loaded_file *file,
                                   const Elf64_Ehdr *header);

/* Finds .eh_frame through the module's file. Static programs, and all that musl-gcc links, have no
 * .eh_frame_hdr. False if the file cannot be read, or is another by now. */
bool elf_find_frames(struct memory *memory, struct module *module);

/* The same with no file, by a search of the module's memory. */
void elf_search_frames(struct memory *memory, struct module *module);

/* Where a section of the module's file is loaded. */
bool elf_find_section(struct memory *memory, const struct module *module, const char *name,
                      uint64_t *address, uint64_t *size);

/* A descriptor for the module's file, if that has the section; else a negative number. */
long elf_open_section(struct memory *memory, const struct module *module, const char *name,
                      Elf64_Shdr *section);

/* Where a symbol that the module's dynamic symbol table defines is loaded. */
bool elf_find_symbol(struct memory *memory, const struct module *module, const char *name,
                     uint64_t *address, uint64_t *size);

/* The value of a tag in the dynamic section at `dynamic`, or 0. */
uint64_t elf_dynamic_value(struct memory *memory, uint64_t dynamic, int64_t tag);

/* Whether `pc` is in the C runtime's _init, _fini or destructor stub, which have no CFI. */
bool elf_is_runtime_stub(struct memory *memory, const struct module *module, uint64_t pc);

#endif
