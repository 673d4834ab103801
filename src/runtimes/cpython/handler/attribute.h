/* Reads an attribute of a Python object. */
#ifndef RUNTIMES_CPYTHON_HANDLER_ATTRIBUTE_H
#define RUNTIMES_CPYTHON_HANDLER_ATTRIBUTE_H

#include "runtimes/cpython/handler/copies.h"

/* The value that an instance of a class has for an attribute whose name is under 16 bytes, or 0.
 * It looks only at the instance's first few attributes, and not at its class's. */
uint64_t attribute_of(const struct vm *vm, const struct copies *copies, uint64_t object,
                      const char *name);

#endif
