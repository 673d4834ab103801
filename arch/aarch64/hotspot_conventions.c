#include "cpu_decode.h"

#include <string.h>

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

bool cpu_ends_with_call(const uint8_t code[MAX_CALL_SIZE])
{
    uint32_t word;
    struct instruction last;
    memcpy(&word, code + MAX_CALL_SIZE - sizeof word, sizeof word);
    a64_decode(word, 0, &last);
    return last.flow == FLOW_CALL;
}

uint64_t cpu_java_return_address(uint64_t word)
{
    return cpu_strip_return_address(word);
}

/* The colour is the low 16 bits. */
uint64_t cpu_uncolor_reference(uint64_t reference)
{
    return reference >> 16;
}
