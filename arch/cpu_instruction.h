/* What an instruction does to the stack, for the plug-ins of runtimes that generate code.
 *
 * Nothing here lists the shapes of prologues, adapters or stubs. To leave a frame that may be half
 * built, a plug-in runs its code forward on a copy of the registers, until it returns or makes
 * a call that the VM describes. */
#ifndef SIGWALK_CPU_INSTRUCTION_H
#define SIGWALK_CPU_INSTRUCTION_H

#include "hot_code.h"

#include <stdbool.h>
#include <stdint.h>

/* Registers go by DWARF number, and these follow them. */
enum {
    REGISTER_SCRATCH = 32, /* for use within one instruction */
    REGISTER_ZERO,         /* always 0 */
    REGISTER_UNKNOWN,      /* never known */
    EFFECT_REGISTER_COUNT
};

enum effect_kind {
    EFFECT_ADD,  /* reg = base + value */
    EFFECT_AND,  /* reg = base & value */
    EFFECT_LOAD, /* reg = the word at base + value */
    EFFECT_STORE /* the word at base + value = reg */
};

/* A result is unknown when an input is: adding to REGISTER_UNKNOWN forgets a register. */
struct effect {
    uint8_t kind, reg, base;
    int64_t value;
};

enum flow {
    FLOW_NEXT,
    FLOW_JUMP,          /* to `target` */
    FLOW_BRANCH,        /* to `target`, or on to the next instruction */
    FLOW_CALL,          /* never followed, and has no effects */
    FLOW_RETURN,        /* to the address in `via`, after the effects */
    FLOW_JUMP_REGISTER, /* the same */
    FLOW_JUMP_MEMORY,   /* to an address in memory */
    FLOW_STOP           /* a trap, or not understood */
};

enum { MAX_INSTRUCTION_SIZE = 16, MAX_EFFECTS = 4 };

/* Only whole-word moves, loads, stores and arithmetic with constants need be exact. Any other write
 * to sp or fp must forget it; other writes may be left out. */
struct instruction {
    uint64_t target;
    uint8_t size;
    uint8_t flow;
    uint8_t via;
    /* Inside HotSpot's interpreter, fp is now a whole frame of the running method: the instruction
     * reads memory through fp, starts to remove that frame, or dispatches a bytecode. */
    bool needs_frame;
    uint8_t effect_count;
    struct effect effects[MAX_EFFECTS]; /* applied in order */
};

/* Decodes any bytes, which lie at `pc`. */
void cpu_decode_instruction(const uint8_t code[MAX_INSTRUCTION_SIZE], uint64_t pc,
                            struct instruction *instruction);

#endif
