/* The calling process, as a capture's encoder needs to know it. */
#ifndef WRITER_OWN_PROCESS_H
#define WRITER_OWN_PROCESS_H

#include "capture/write/encoder.h"

struct own_program {
    uint32_t machine;
    size_t argument_bytes;
    char path[PATH_MAX];
    char arguments[MAX_ARGUMENT_BYTES];
};

/* As it was at the first call: servers later write a title over their arguments. */
const struct own_program *own_program(void);

/* An encoder for a new stream of this process: see encoder_create(). */
struct encoder *own_encoder_create(const char *path);

#endif
