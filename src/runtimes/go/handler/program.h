/* The Go code of one module, and one walk's view of it. */
#ifndef RUNTIMES_GO_HANDLER_PROGRAM_H
#define RUNTIMES_GO_HANDLER_PROGRAM_H

#include "cpu_go.h"

#include <sigwalk/runtime.h>

#include <stdatomic.h>

enum { OLDEST_GO = 19, NEWEST_GO = 26, GO_VERSION_SIZE = 32 };

/* Of a goroutine (g), of the registers saved in it, and of a thread (m). */
struct go_offsets {
    uint32_t g_m, g_sp, g_pc, g_fp, g_link, g_syscall_sp, g_syscall_pc;
    uint32_t m_g0, m_curg, m_tid, m_vdso_sp, m_vdso_pc;
};

/* Fixed once the module is loaded. Go cannot unload one. */
struct go_program {
    unsigned version;        /* the minor one */
    uint32_t foreign_module; /* 0 if it is in the calling process */
    struct go_conventions cpu;
    struct sigwalk_range code, types;
    uint64_t text; /* which offsets of code count from */
    uint64_t names, units, files, pc_values, functions, function_index, buckets, function_data;
    uint64_t type_index, type_count, function_count;
    int64_t g_offset; /* of the thread-local goroutine, from the thread pointer; 0 if unknown */
    struct go_offsets offsets;
};

struct go_view {
    const struct go_program *program;
    struct sigwalk_walk *walk;
    uint32_t *work; /* see go_spend() */
};

/* Every loop whose length the program's memory decides pays from one budget for the walk. */
static inline bool go_spend(const struct go_view *view, uint32_t work)
{
    enum { BUDGET = 1 << 20 };
    if (*view->work < BUDGET)
        *view->work += work;
    return *view->work < BUDGET;
}

/* These give 0 for what cannot be read, which every caller must be ready for anyway. */

static inline uint64_t go_word(const struct go_view *view, uint64_t address)
{
    uint64_t word;
    return sigwalk_read_word(view->walk, address, &word) ? word : 0;
}

static inline uint32_t go_u32(const struct go_view *view, uint64_t address)
{
    uint32_t number;
    return sigwalk_read(view->walk, address, &number, sizeof number) ? number : 0;
}

static inline uint8_t go_byte(const struct go_view *view, uint64_t address)
{
    uint8_t byte;
    return sigwalk_read(view->walk, address, &byte, sizeof byte) ? byte : 0;
}

/* Reads a number of seven bits a byte, and moves `address` past it. */
static inline uint32_t go_varint(const struct go_view *view, uint64_t *address)
{
    uint32_t number = 0;
    for (unsigned shift = 0; shift < 32; shift += 7) {
        uint8_t byte = go_byte(view, (*address)++);
        number |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

enum go_finding { NOT_GO, UNKNOWN_GO, KNOWN_GO };

/* Fills in `program` for KNOWN_GO, and `version`, such as "go1.22.3", for either kind of Go. */
enum go_finding go_recognise(struct sigwalk_walk *walk, uint32_t module, struct go_program *program,
                             char version[GO_VERSION_SIZE]);

/* From the runtime's descriptions of its own types, which stripping keeps. */
bool go_read_offsets(const struct go_view *view, struct go_offsets *offsets);

#endif
