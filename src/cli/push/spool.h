/* Sends the finished files of a set to a store, and removes the oldest. The disk is the only queue,
 * so any later process can take over. */
#ifndef CLI_PUSH_SPOOL_H
#define CLI_PUSH_SPOOL_H

#include "cli/push/file_set.h"
#include "cli/push/store.h"

#include <signal.h>

/* clang-format off */
#define SPOOL_FLAGS \
    {"push", 0, "URL", "send each finished file to this Pyroscope or Alloy server"}, \
    {"name", 0, "APP", "the service's name in that store"}, \
    {"tag", 0, "KEY=VALUE", "a label in that store; give it again for more"}, \
    {"keep", 0, "N", "remove all but the newest N finished files; those still to be sent stay"}
/* clang-format on */

struct spool {
    struct store store;
    uint64_t keep;                     /* or 0 for all */
    GArray *sets;                      /* struct file_set */
    bool own_files_only;               /* passes over those of other users */
    ino_t passed_over;                 /* a file that is not to be touched, or 0 */
    bool sends_again;                  /* what an earlier command has sent */
    volatile sig_atomic_t is_stopping; /* a round then ends after its current file */

    GHashTable *entries;     /* what is known of each file, by path */
    int64_t next_try_us;     /* of the store, on the monotonic clock */
    unsigned store_failures; /* in a row */
    GHashTable *told;        /* the problems since the store last worked */
    bool is_overfull;
    uint64_t survey_ns; /* of CPU time, for the last look at the files */
    unsigned sent;      /* files, in all rounds */
};

/* Takes SPOOL_FLAGS from the invocation. `url` is NULL to send nothing. Complains, or returns true.
 */
bool spool_init(struct spool *spool, const char *url, const struct invocation *invocation);

/* The files that a round left. */
struct spool_census {
    unsigned done, being_written, waiting;
    unsigned worth_retrying; /* of those waiting: the ones that have not been refused */
};

/* Sends what is due, or with `hurries` all that has not been refused, and then removes. */
struct spool_census spool_run_round(struct spool *spool, bool hurries);

/* The same count, with nothing sent or removed. */
struct spool_census spool_count(struct spool *spool);

/* How long to wait for the next round: `least_ms`, or more if there are so many files that looking
 * at them would take over 1% of the time. */
int spool_pause_ms(const struct spool *spool, int least_ms);

/* A recording that reuses a name deletes NAME.old, so this renames any that is still to be sent. */
void spool_save_old_files(const struct spool *spool);

#endif
