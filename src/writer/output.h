/* The files that a recording writes. For the writer thread, or whoever stands in for it. */
#ifndef WRITER_OUTPUT_H
#define WRITER_OUTPUT_H

#include "capture/write/encoder.h"
#include "sampler/sampler.h"

/* Opens the file for the present moment, and starts a stream in it. `setup` is kept. A forked
 * child passes `is_child`, and may already hold its parent's descriptor. Returns 0 or a negative
 * errno. */
int output_open(const struct sampler_setup *setup, bool is_child, char error[OPTION_ERROR_SIZE]);

/* The stream, ready to be written to, or NULL if there is no file. */
struct encoder *output_encoder(void);

/* The capture's path, or NULL. */
const char *output_path(void);

/* When the next file is due, on CLOCK_MONOTONIC, or UINT64_MAX. */
uint64_t output_next_rotation(void);

/* After the stream is finished: moves on to the next file. */
void output_rotate(void);

/* After the stream is finished: writes the report, if one was asked for, and waits for that. */
void output_convert(void);

void output_close(void);

#endif
