/* What Go's runtime does differently on each CPU. */
#ifndef ___ARCH_CPU_GO_H
#define ___ARCH_CPU_GO_H

#include "cpu.h"

/* Places are in bytes from the frame's stack pointer. */
struct go_conventions {
    uint8_t instruction_unit; /* of the pcs in its tables */
    uint8_t g_register;
    uint8_t cgo_call_size;     /* the most that asmcgocall takes of the system stack */
    uint8_t cgo_call_saved_sp; /* when it was on that stack already */
    uint8_t callback_saved_sp; /* the system stack's, from before this callback */
    const char *g_accessor;    /* a short function that reaches the thread-local goroutine */
};

/* For a minor version, such as 22. */
struct go_conventions cpu_go_conventions(unsigned version);

/* Where the code of `g_accessor` finds the goroutine, from the thread pointer; 0 if it does not
 * say. The linker chooses the place in a program, and the loader in a library. */
int64_t cpu_go_g_offset(const struct cpu_reader *memory, uint64_t accessor);

#endif
