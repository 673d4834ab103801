/* What Go's runtime does differently on each CPU. */
#ifndef ___ARCH_CPU_GO_H
#define ___ARCH_CPU_GO_H

#include <stdint.h>

/* Places are in bytes from the frame's stack pointer. */
struct go_conventions {
    uint8_t instruction_unit; /* of the pcs in its tables */
    uint8_t g_register;
    int16_t usual_g_offset;    /* from the thread pointer */
    uint8_t cgo_call_size;     /* the most that asmcgocall takes of the system stack */
    uint8_t cgo_call_saved_sp; /* when it was on that stack already */
    uint8_t callback_saved_sp; /* the system stack's, from before this callback */
};

/* For a minor version, such as 22. */
struct go_conventions cpu_go_conventions(unsigned version);

#endif
