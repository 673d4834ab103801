/* The kinds of input. Each reader feeds the builder's current pass. */
#ifndef PROFILE_INPUT_H
#define PROFILE_INPUT_H

#include "profile/builder.h"

struct input {
    const char *name; /* for messages */
    int fd;           /* seekable */
    uint64_t size;    /* when it was opened, so that each pass sees the same of a growing file */
    enum { INPUT_CAPTURE, INPUT_COLLAPSED, INPUT_PPROF } kind;
};

#define GZIP_MAGIC "\x1f\x8b"

bool read_capture(struct builder *builder, const struct input *input, GError **error);
bool read_collapsed(struct builder *builder, const struct input *input, GError **error);
bool read_pprof(struct builder *builder, const struct input *input, GError **error);

/* Whether a frame that another tool has passed on is one of our markers. */
static inline bool is_marker_name(const char *name)
{
    static const char *const names[] = {"[unsampled]", "[dropped]", NULL};
    return g_str_has_prefix(name, "[truncated:") || g_strv_contains(names, name);
}

#endif
