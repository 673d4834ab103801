/* The files that a recording writes. For the writer thread, or whoever stands in for it. */
#ifndef WRITER_OUTPUT_H
#define WRITER_OUTPUT_H

#include "capture/write/encoder.h"
#include "writer/convert.h"
#include "writer/descriptor.h"
#include "writer/setup.h"

struct output {
    const struct recording_setup *setup;
    struct encoder *encoder; /* NULL if there is no file */
    struct descriptor descriptor;
    const char *format; /* of the report to make, or NULL */
    uint64_t loop_number;
    char report_path[PATH_MAX], capture_path[PATH_MAX];
    struct converter converters[MAX_CONVERTERS];
};

/* Opens the file for the present moment, and starts a stream in it. `setup` is kept. A forked
 * child passes `is_child`, and may already hold its parent's descriptor. Returns 0 or a negative
 * errno. */
int output_open(struct output *output, const struct recording_setup *setup, bool is_child,
                char error[OPTION_ERROR_SIZE]);

/* The encoder, ready to write, or NULL if there is no file. */
struct encoder *output_encoder(struct output *output);

/* The capture's path, or NULL. */
const char *output_path(const struct output *output);

/* When the next file is due, on CLOCK_MONOTONIC, or UINT64_MAX. */
uint64_t output_next_rotation(const struct output *output);

/* After the stream is finished: moves on to the next file. */
void output_rotate(struct output *output);

/* After the stream is finished: writes the report, if one was asked for, and waits for that. */
void output_convert(struct output *output);

void output_close(struct output *output);

#endif
