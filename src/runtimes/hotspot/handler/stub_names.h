/* Names for the stubs that share a blob, which only JVMTI tells. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_STUB_NAMES_H
#define RUNTIMES_HOTSPOT_HANDLER_STUB_NAMES_H

#include <stdint.h>

uint32_t stub_name(const char *text);

/* One thread at a time. */
void stub_names_add(uint32_t name, uint64_t start, uint64_t size);

/* The name of the smallest stub that holds `pc`, or 0. */
uint32_t stub_names_find(uint64_t pc);

#endif
