/* What the HotSpot plug-in must know of a CPU: the VM's conventions, and what an instruction does
 * to the stack.
 *
 * Nothing here lists the shapes of prologues, adapters or stubs. To leave a frame that may be half
 * built, the plug-in runs its code forward on a copy of the registers, until it returns or makes
 * a call that the VM describes. */
#ifndef SIGWALK_CPU_HOTSPOT_H
#define SIGWALK_CPU_HOTSPOT_H

#include "hot_code.h"

#include <stdbool.h>
#include <stdint.h>

/* Registers go by DWARF number, and these follow them. */
enum {
    JAVA_SCRATCH = 32, /* for use within one instruction */
    JAVA_ZERO,         /* always 0 */
    JAVA_UNKNOWN,      /* never known */
    JAVA_REGISTER_COUNT
};

struct java_conventions {
    uint8_t sp, fp;
    uint8_t link;         /* JAVA_UNKNOWN where calls push the return address */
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

enum effect_kind {
    EFFECT_ADD,  /* reg = base + value */
    EFFECT_AND,  /* reg = base & value */
    EFFECT_LOAD, /* reg = the word at base + value */
    EFFECT_STORE /* the word at base + value = reg */
};

/* A result is unknown when an input is: adding to JAVA_UNKNOWN forgets a register. */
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
    /* Inside the interpreter, fp is now a whole frame of the running method: the instruction reads
     * memory through fp, starts to remove that frame, or dispatches a bytecode. */
    bool needs_frame;
    uint8_t effect_count;
    struct effect effects[MAX_EFFECTS]; /* applied in order */
};

/* Decodes any bytes, which lie at `pc`. */
void cpu_decode_instruction(const uint8_t code[MAX_INSTRUCTION_SIZE], uint64_t pc,
                            struct instruction *instruction);

/* The address in a heap reference that generational ZGC has coloured. */
uint64_t cpu_uncolor_reference(uint64_t reference);

#endif
