/* Lets a plug-in give the CPU's decoders the memory of the process being walked. */
#ifndef WALK_READER_H
#define WALK_READER_H

#include "cpu.h"

#include <sigwalk/runtime.h>

static inline bool read_through_walk(void *walk, uint64_t address, void *buffer, size_t size)
{
    return sigwalk_read(walk, address, buffer, size);
}

static inline struct cpu_reader reader_of_walk(struct sigwalk_walk *walk)
{
    return (struct cpu_reader){read_through_walk, walk};
}

#endif
