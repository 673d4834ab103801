/* The process that a walk looks at: its memory and its modules. A thread is given by its registers.
 *
 * Inside the walker a null description stands for the calling process, which is the fast case: its
 * memory is loaded directly, its loader is asked for modules, and a signal brings the registers. */
#ifndef WALK_PROCESS_H
#define WALK_PROCESS_H

#include <sigwalk/walk.h>

enum module_role {
    MODULE_UNLOADABLE, /* read only through checked copies, and checked once in each walk */
    MODULE_PERMANENT,
    MODULE_PROGRAM,
    MODULE_LOADER
};

/* An ELF file that a process has mapped. */
struct loaded_file {
    uint64_t header; /* where its first page is in that process, as a rule with the ELF header */
    uint64_t path;   /* the address of a string in the calling process, or 0 */
    enum module_role role;
    /* Optional: the loader's program headers, and the bias. Else the ELF header must lead to them.
     */
    uint32_t segment_count;
    uint64_t segments, bias;
};

enum { PROCESS_CACHED_MODULES = 1024 };

/* It serves one walk at a time, and only until the process calls exec. */
struct walk_process {
    /* Stacks, code, CFI and runtimes' data are all read through this.
     * Its `data` is passed to the functions below as well. */
    struct sigwalk_reader memory;

    /* Finds the file that is mapped at `address`. The path must stay valid until the next call. */
    bool (*find_file)(void *data, uint64_t address, struct loaded_file *file);

    /* Optional: opens such a file, or returns a negative number. Else its path is opened. */
    long (*open_file)(void *data, const struct loaded_file *file);

    /* The caller walks no other process, itself included, so plug-ins may cache what they read. */
    bool is_sole;

    /* The walker's own: the modules met so far. It starts as zero. */
    uint32_t modules_met;
    uint16_t module_ids[PROCESS_CACHED_MODULES];
};

#endif
