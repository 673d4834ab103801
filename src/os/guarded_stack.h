#ifndef OS_GUARDED_STACK_H
#define OS_GUARDED_STACK_H

#include <stddef.h>

/* Maps a stack for good, with a page below it that faults. Returns its lowest usable address, or
 * NULL. */
void *map_guarded_stack(size_t size);

#endif
