#include "cpu_hotspot.h"

enum { RDX = 1, RBX = 3, RBP = 6, RSP = 7, R12 = 12, R13, R14, R15 };

struct java_conventions cpu_java_conventions(unsigned version)
{
    /* JDK 9 added a slot for the class mirror. */
    int8_t locals_slot = version > 8 ? -7 : -6;
    return (struct java_conventions){
        .sp = RSP,
        .fp = RBP,
        .link = REGISTER_UNKNOWN,
        .thread = R15,
        .bcp = R13,
        .sender_sp = R13,
        .exception_pc = RDX,
        .preserved = 1 << RBX | 1 << RBP | 1 << RSP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
        .locals_slot = locals_slot,
        .bcp_slot = (int8_t)(locals_slot - 1),
        .call_wrapper_slot = -6,
    };
}

/* One of bits 12 to 15 is set, and the address starts just above it. */
uint64_t cpu_uncolor_reference(uint64_t reference)
{
    unsigned remapped = (reference >> 12) & 0xf;
    return remapped ? reference >> (13 + __builtin_ctz(remapped)) : 0;
}
