#ifndef EVENTS_KERNEL_MODULE_H
#define EVENTS_KERNEL_MODULE_H

#include <stdint.h>

/* The id of the module that stands for the kernel in frames, or 0. */
uint32_t kernel_module(void);

#endif
