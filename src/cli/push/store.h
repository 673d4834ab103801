/* A store of profiles that serves Pyroscope's /ingest API. */
#ifndef CLI_PUSH_STORE_H
#define CLI_PUSH_STORE_H

#include "cli/command.h"
#include "profile/profile.h"

struct store {
    char *url;          /* up to the parameters that differ by profile; NULL for no store */
    GPtrArray *headers; /* as strings */
    GPtrArray *secrets; /* which no message may hold */
};

/* Takes --name and --tag from the invocation, and credentials from the environment. Complains, or
 * returns true. */
bool store_init(struct store *store, const char *url, const struct invocation *invocation);

enum verdict {
    VERDICT_TAKEN,
    VERDICT_REFUSED,    /* the fault is this profile's, so others may pass */
    VERDICT_FAILED,     /* the fault may be its or the store's */
    VERDICT_UNAVAILABLE /* none would pass now */
};

struct receipt {
    enum verdict verdict;
    char problem[512]; /* for the user, unless it was taken */
    int64_t retry_after_s;
};

/* The profile needs DETAIL_THREADS and DETAIL_LABELS. */
struct receipt store_send(const struct store *store, const struct profile *profile);

#endif
