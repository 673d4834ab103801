#include "cpu.h"
#include "cpu_hotspot.h"

struct java_conventions cpu_java_conventions(unsigned version)
{
    /* JDK 9 added two slots, for the class mirror and to keep the frame aligned. */
    int8_t locals_slot = version > 8 ? -8 : -6;
    return (struct java_conventions){
        .sp = CPU_SP,
        .fp = CPU_FP,
        .link = CPU_LINK,
        .thread = 28,
        .bcp = 22,
        .sender_sp = version < 21 ? 13 : 19,
        .exception_pc = 3,
        .preserved = CPU_CALLEE_SAVED | 1U << CPU_SP,
        .locals_slot = locals_slot,
        .bcp_slot = (int8_t)(locals_slot - 1),
        .call_wrapper_slot = -8,
    };
}

/* The colour is the low 16 bits. */
uint64_t cpu_uncolor_reference(uint64_t reference)
{
    return reference >> 16;
}
