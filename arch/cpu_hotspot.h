/* What HotSpot does differently on each CPU. */
#ifndef SIGWALK_CPU_HOTSPOT_H
#define SIGWALK_CPU_HOTSPOT_H

#include "cpu_instruction.h"

struct java_conventions {
    uint8_t sp, fp;
    uint8_t link;         /* REGISTER_UNKNOWN where calls push the return address */
    uint8_t thread;       /* the JavaThread */
    uint8_t bcp;          /* the interpreter's bytecode pointer */
    uint8_t sender_sp;    /* the caller's sp on entry to the interpreter */
    uint8_t exception_pc; /* the popped return address, on a jump to an exception handler */
    uint32_t preserved;   /* bit n: a call to C keeps register n. Includes sp */
    /* In words from fp. */
    int8_t locals_slot, bcp_slot; /* of an interpreted frame */
    int8_t call_wrapper_slot;     /* of an entry frame */
};

/* For a JDK's feature version, such as 17. */
struct java_conventions cpu_java_conventions(unsigned version);

/* The address in a heap reference that generational ZGC has coloured. */
uint64_t cpu_uncolor_reference(uint64_t reference);

#endif
