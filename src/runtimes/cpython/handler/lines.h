/* Decodes a code object's table of lines. */
#ifndef RUNTIMES_CPYTHON_HANDLER_LINES_H
#define RUNTIMES_CPYTHON_HANDLER_LINES_H

#include "runtimes/cpython/handler/copies.h"

/* The line of the instruction at `offset` bytes, by the bytes object at `table`. 0 if it has none,
 * or the table cannot be read. */
uint32_t line_of(const struct vm *vm, const struct copies *copies, uint64_t table,
                 int32_t first_line, uint64_t offset);

#endif
