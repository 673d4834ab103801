/* Each thread's labels, found by its pthread_t with no lock, system call or thread-local storage.
 */
#ifndef THREADS_HANDLER_LABEL_TABLE_H
#define THREADS_HANDLER_LABEL_TABLE_H

#include <sigwalk/sampler.h>

#include <stdatomic.h>
#include <stdbool.h>

enum { MAX_LABELLED_THREADS = 8192 };

struct label {
    char key[SIGWALK_LABEL_KEY_SIZE];
    char value[SIGWALK_LABEL_VALUE_SIZE];
};

/* A new value goes into the spare place, and one store to `live` swaps it for the old. So a
 * signal sees one or the other, whole. */
struct label_set {
    _Atomic uint32_t live; /* bit n: labels[n] is in use */
    struct label labels[SIGWALK_MAX_LABELS + 1];
};

bool labels_in_use(void);

/* NULL if the thread has no set. */
struct label_set *label_set_find(uintptr_t thread);

/* For a thread that has none. NULL when the table is full. */
struct label_set *label_set_claim(uintptr_t thread);
void label_set_release(struct label_set *set);

/* After a fork, the other threads' ids are free to be used again. */
void label_sets_keep_only(uintptr_t thread);

/* Copies the thread's labels, and returns how many. */
unsigned labels_copy(uintptr_t thread, struct label labels[SIGWALK_MAX_LABELS]);

#endif
