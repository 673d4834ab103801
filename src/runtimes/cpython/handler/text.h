/* Reads a Python string. */
#ifndef RUNTIMES_CPYTHON_HANDLER_TEXT_H
#define RUNTIMES_CPYTHON_HANDLER_TEXT_H

#include "runtimes/cpython/handler/copies.h"

/* Copies the str at `address` as UTF-8. One that does not fit in `size` bytes, which is at least
 * 16, ends with "...". False if it is not a str. */
bool text_read(const struct vm *vm, const struct copies *copies, uint64_t address, char *text,
               size_t size);

#endif
