/* The code cache: which blob of generated code holds a pc. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_CODE_H
#define RUNTIMES_HOTSPOT_HANDLER_CODE_H

#include "runtimes/hotspot/handler/vm.h"

enum blob_kind {
    BLOB_STUB,
    BLOB_INTERPRETER,
    BLOB_METHOD,
    BLOB_NATIVE_METHOD, /* a JNI wrapper, or a method-handle or continuation intrinsic */
    BLOB_ADAPTER,       /* passes a call on by the interpreter's convention */
    BLOB_DEOPTIMIZER,
    BLOB_EXCEPTION, /* C2's search for a handler */
    BLOB_CONTINUATION,
    BLOB_UPCALL
};

struct blob {
    uint64_t start, size;
    uint64_t frame_size; /* in bytes, with the return address; 0 when it is not fixed */
    enum blob_kind kind;
};

/* Fills in the walk's code map, from the VM's statics or from an earlier walk. */
void code_map_load(const struct vm *vm);

static inline bool in_code_cache(const struct vm *vm, uint64_t pc)
{
    return pc - vm->state->code.low < vm->state->code.high - vm->state->code.low;
}

static inline bool in_interpreter(const struct vm *vm, uint64_t pc)
{
    return pc - vm->state->code.interpreter < vm->state->code.interpreter_size;
}

static inline bool blob_holds(const struct blob *blob, uint64_t pc)
{
    return pc - blob->start < blob->size;
}

/* Prefetches the first thing that blob_find() reads. */
void code_prefetch(const struct vm *vm, uint64_t pc);

bool blob_find(const struct vm *vm, uint64_t pc, struct blob *blob);

/* Whether the blob at `start` is still allocated. */
bool blob_in_use(const struct vm *vm, uint64_t start);

/* The place that a blob's field gives, as a pointer or as an offset from `origin`. */
uint64_t blob_place(const struct vm *vm, const struct blob *blob, struct field field,
                    uint64_t origin);

/* The interned name of the stub at `pc`, or of its blob. */
uint32_t blob_name(const struct vm *vm, const struct blob *blob, uint64_t pc);

#endif
