/* A made-up JVM in one block of memory, with one thread whose stack is built from the root up.
 * It needs no test framework, so fuzzers can use it too. */
#ifndef FAKE_VM_H
#define FAKE_VM_H

#include "runtimes/hotspot/layout.h"

#include <sigwalk/walk.h>

enum { FAKE_SIZE = 0x10000, FAKE_TID = 4242, FAKE_NATIVE_PC = 0x1000, FAKE_FRAME_SIZE = 48 };

struct fake_vm {
    struct vm_layout layout;
    uint8_t *memory; /* FAKE_SIZE bytes, which are all that a walk may need */
    uint64_t thread, anchor, stack_low, stack_high;
    uint64_t interpreter, call_stub_return;
    uint64_t pc, sp, fp; /* of the youngest frame */

    uint64_t next_data, next_code, segment_map, code_low;
    uint32_t compile_count;
};

/* `version` is 8, 17 or 25: each keeps its compiled methods differently. This registers the
 * plug-in, so there can be one in a process. */
struct fake_vm *fake_vm_create(unsigned version);

/* Gives the VM performance counters, before its first walk. Returns that of unloaded classes. */
uint64_t *fake_add_counters(struct fake_vm *vm);

uint64_t fake_allocate(struct fake_vm *vm, size_t size);
void fake_put(uint64_t object, struct field field, uint64_t value);
uint64_t fake_get(uint64_t object, struct field field);

static inline uint64_t *fake_word(uint64_t address)
{
    return (uint64_t *)address;
}

/* Writes an UNSIGNED5, and returns the address after it. */
uint64_t fake_put_number(const struct fake_vm *vm, uint64_t address, uint32_t number);
uint64_t fake_symbol(struct fake_vm *vm, const char *text);

/* A class whose constant pool has these strings from index 1. The list ends with NULL. */
uint64_t fake_class(struct fake_vm *vm, const char *name, const char *const *strings);

/* Its 32 bytecodes are on line 10, then on line 11 from index 4, and on line 300 from index 20. */
uint64_t fake_method(struct fake_vm *vm, const char *holder, const char *name);

/* Returns the address of a blob's code, which has room for 64 bytes and traps unless written. */
uint64_t fake_blob(struct fake_vm *vm, const char *name, unsigned frame_size);
uint64_t fake_blob_of(uint64_t code);

/* A C2 method with one call, at bytecode 5 of each of `methods`, which go outermost first. Returns
 * the call's return address, FAKE_CALL_OFFSET into the code. */
enum { FAKE_CALL_OFFSET = 32, FAKE_DEOPT_OFFSET = 56 };
uint64_t fake_nmethod(struct fake_vm *vm, const uint64_t *methods, size_t count);

/* C code, which no walk can unwind, calls Java. The thread's anchor is saved and cleared. */
void fake_push_entry(struct fake_vm *vm);
void fake_push_interpreted(struct fake_vm *vm, uint64_t method, unsigned position);
/* A frame of FAKE_FRAME_SIZE, for a compiled method or a stub. */
void fake_push_fixed(struct fake_vm *vm, uint64_t pc);
/* The youngest frame calls C, and leaves an anchor with no pc. */
void fake_call_native(struct fake_vm *vm);

/* The youngest frame has mounted a virtual thread, whose frozen frames are an interpreted `older`
 * and a compiled `younger`. The next frame pushed returns to the barrier. Returns the chunk. */
uint64_t fake_push_continuation(struct fake_vm *vm, uint64_t older, uint64_t younger);

/* The youngest frame has called a method that is being deoptimised into `methods`. */
void fake_push_deoptimizer(struct fake_vm *vm, const uint64_t *methods, size_t count);

/* A stack with a frame of each kind, two runs of Java frames, and an anchor. */
void fake_push_everything(struct fake_vm *vm);

struct sigwalk_registers fake_registers(const struct fake_vm *vm);
/* Reads `memory` and nothing else. */
struct sigwalk_reader fake_reader(struct fake_vm *vm);

#endif
