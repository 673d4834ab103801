/* A timer costs a fifth as much as a thread. So while threads come and go quickly, new ones wait
 * in a list, and the writer arms those that are still there at the kernel's next tick. */
#ifndef THREADS_CHURN_H
#define THREADS_CHURN_H

#include "threads/handler/slot.h"

enum { MAX_WAITING_THREADS = 64 };

/* Starts as zero. The registry's lock guards the list. */
struct churn {
    atomic_bool is_high;
    atomic_uint starts; /* since `measured_ns` */
    uint64_t measured_ns;
    size_t waiting_count;
    struct thread_slot *waiting[MAX_WAITING_THREADS];
};

/* Counts a new thread. True when so many have started that the rate should be measured. */
bool churn_count_start(struct churn *churn);

/* Whether threads have started quickly since the last call. */
bool churn_measure(struct churn *churn, uint64_t now_ns);

/* Puts the thread on the list. False if churn is low or the list is full. */
bool churn_defer(struct churn *churn, struct thread_slot *slot);

/* Takes a slot off the list, or returns NULL. Its thread may have ended. */
struct thread_slot *churn_take_waiting(struct churn *churn);

#endif
