/* Names and lines of methods. They are copied during the walk, while a frame keeps the method
 * alive, so they outlast its class. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_METHOD_H
#define RUNTIMES_HOTSPOT_HANDLER_METHOD_H

#include "runtimes/hotspot/handler/vm.h"

struct method {
    uint64_t address;
    uint64_t constants, pool, holder; /* its ConstMethod, ConstantPool and Klass */
    uint64_t name_index, signature_index;
    uint64_t code, code_size;
};

/* Prefetch what describing a method will read. The second waits for the first, so it is best
 * called later, and for many at once. */
void method_prefetch_start(const struct vm *vm, uint64_t address);
void method_prefetch_rest(const struct vm *vm, const uint64_t *addresses, size_t count);

bool method_read(const struct vm *vm, uint64_t address, struct method *method);

/* Its name's Symbol, or 0 if this is not a method after all. */
uint64_t method_name(const struct vm *vm, const struct method *method);

/* The bytecode index of a bytecode pointer, or -1. */
static inline int32_t method_position(const struct method *method, uint64_t bcp)
{
    return bcp - method->code < method->code_size ? (int32_t)(bcp - method->code) : -1;
}

/* Sets a frame's name, position and line. False if this is not a method after all. */
bool method_describe(const struct vm *vm, const struct method *method, int32_t position,
                     struct sigwalk_frame *frame);

#endif
