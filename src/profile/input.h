/* The two kinds of input. Each reader feeds the builder's current pass. */
#ifndef PROFILE_INPUT_H
#define PROFILE_INPUT_H

#include "profile/builder.h"

struct input {
    const char *name; /* for messages */
    int fd;           /* seekable */
    uint64_t size;    /* when it was opened, so that each pass sees the same of a growing file */
    bool is_text;
};

bool read_capture(struct builder *builder, const struct input *input, GError **error);
bool read_collapsed(struct builder *builder, const struct input *input, GError **error);

#endif
