/* What V8 does differently on each CPU. */
#ifndef SIGWALK_CPU_V8_H
#define SIGWALK_CPU_V8_H

#include <stdint.h>

struct v8_conventions {
    /* Registers, by DWARF number. */
    uint8_t function;                  /* on entry to JavaScript */
    uint8_t bytecode, bytecode_offset; /* in the interpreter */
    uint8_t entry_frame_top;           /* bytes from an entry frame's fp to its caller's sp */
};

struct v8_conventions cpu_v8_conventions(void);

#endif
