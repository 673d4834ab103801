/* The VM's Symbols: counted strings in modified UTF-8. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_SYMBOL_H
#define RUNTIMES_HOTSPOT_HANDLER_SYMBOL_H

#include "runtimes/hotspot/handler/vm.h"

/* The Symbol at an index of a constant pool, or 0 if that entry is something else. */
uint64_t pool_symbol(const struct vm *vm, uint64_t pool, uint64_t index);

/* Mixes its text into `hash`. */
uint64_t symbol_hash(const struct vm *vm, uint64_t symbol, uint64_t hash);

/* Copies it as UTF-8 with a NUL, cut to fit a `size` of at least 8. Returns the length, or 0. */
size_t symbol_copy(const struct vm *vm, uint64_t symbol, char *text, size_t size);

/* For an ASCII `text`. */
bool symbol_is(const struct vm *vm, uint64_t symbol, const char *text);

#endif
