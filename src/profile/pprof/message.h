/* A pprof file, unpacked. */
#ifndef PROFILE_PPROF_MESSAGE_H
#define PROFILE_PPROF_MESSAGE_H

#include "profile.pb-c.h"
#include "profile/input.h"

/* Our files have a comment for each metric that goes by Go's name: "alloc_space is nativemem". */
#define PPROF_RENAMED " is "

/* The file may be gzipped or not. Returns NULL and sets `error` if it is no whole profile. */
Pprof__Profile *pprof_message_read(const struct input *input, GError **error);

static inline void pprof_message_free(Pprof__Profile *message)
{
    pprof__profile__free_unpacked(message, NULL);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pprof__Profile, pprof_message_free)

/* Empty for an index that is out of range. */
static inline const char *pprof_text(const Pprof__Profile *message, int64_t index)
{
    return (uint64_t)index < message->n_string_table ? message->string_table[index] : "";
}

#endif
