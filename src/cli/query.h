/* What the commands that read profiles share: their filters, loading and warnings. */
#ifndef CLI_QUERY_H
#define CLI_QUERY_H

#include "cli/command.h"
#include "profile/profile.h"

struct query {
    struct profile_request request;
    GPtrArray *lists; /* and texts, that the request points to */
    bool is_typed;
};

/* For a command's flag_at(): its own `flags`, then the filters. */
bool query_flag_at(const struct flag *flags, size_t count, size_t index, struct flag *flag);

/* Returns false after complaining. The query must be released either way. */
bool query_parse(struct query *query, const struct invocation *invocation);
void query_release(struct query *query);

/* Loads the files, or sigwalk.data if there are none. Returns NULL after complaining. */
struct profile *query_read(struct query *query, char *const *paths);

/* Prints the warnings of what was read; `other` may be NULL. Returns false after complaining if a
 * flag found nothing there to act on. */
bool query_accept(const struct query *query, const struct profile *profile,
                  const struct profile *other);

/* Reads, and prints the profile's warnings. */
struct profile *query_load(struct query *query, char *const *paths);

/* Whether a note only tells how the recording went. It is shown when that ends, and not again. */
static inline bool is_information(const char *note)
{
    return g_str_has_prefix(note, "note: ");
}

/* Raises the soft limit on open files to the hard one. */
void allow_many_files(void);

#endif
