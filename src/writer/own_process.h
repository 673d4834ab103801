/* The calling process, as a capture's encoder needs to know it. */
#ifndef WRITER_OWN_PROCESS_H
#define WRITER_OWN_PROCESS_H

#include "capture/write/encoder.h"

/* An encoder for a new stream of this process: see encoder_create(). */
struct encoder *own_encoder_create(const char *path);

#endif
