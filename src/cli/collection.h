/* A collector as `record` runs it: with files that are finished as they fill, and a last word to
 * the user about what was written and what was lost. */
#ifndef CLI_COLLECTION_H
#define CLI_COLLECTION_H

#include "cli/finish.h"
#include "collector/collector.h"

struct collection {
    struct options options;
    char *as_typed; /* the output's name */
    struct collector collector;
    bool observes_command; /* which cannot take the agent */
    bool goes_on;          /* in the background, after collection_end() */

    /* Finishing a file takes long, so a loop's files are finished on a thread of their own. */
    GThread *finisher;
    GAsyncQueue *unfinished;
    struct capture_file *last; /* if there is only one */
    GPtrArray *failures;
    unsigned written;
};

/* `tmp` is the /tmp of the processes to record. False, with errno set, if there can be no shared
 * memory. */
bool collection_init(struct collection *collection, const struct options *options, int tmp);

/* Opens the first file, and starts the recording's clock. Complains, or returns true. */
bool collection_begin(struct collection *collection);

/* Lets it sample from outside, after it has begun. `has_agents` is as for observers_init(). */
void collection_observe(struct collection *collection, bool has_agents);

/* Starts the threads. They inherit the signal mask. */
void collection_run(struct collection *collection);

/* Ends the recording, or with `may_go_on` leaves it to a background process if a daemon is still
 * running. Finishes the files and sums up. Returns whether all was written. */
bool collection_end(struct collection *collection, const struct command_outcome *outcome,
                    bool may_go_on);

/* For a collection that has not begun, or has not run. */
void collection_abandon(struct collection *collection);

#endif
