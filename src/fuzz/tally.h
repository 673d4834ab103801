/* The results of a run: a file that the command makes, and every process of the host maps. */
#ifndef FUZZ_TALLY_H
#define FUZZ_TALLY_H

#include "fuzz/handler/trial.h"

#include <limits.h>
#include <stdatomic.h>

#define TALLY_FILE "tally"

/* A problem that a new process, with its own random layout, will seldom have too. */
#define ADDRESS_IN_USE "an address that it needs is in use"

enum fuzz_mode {
    FUZZ_MUTATE,
    FUZZ_REPLAY_ALONE,  /* in a process that has none of the case's code */
    FUZZ_REPLAY_IN_HOST /* at each signal, since a plug-in may come late */
};

struct tally {
    /* From the command. */
    enum fuzz_mode mode;
    char case_path[PATH_MAX]; /* to save to, or to replay */

    _Atomic uint64_t signals, stops[STOP_REASON_COUNT];
    _Atomic bool ended; /* claimed by the one thread that fills in the rest */
    enum verdict verdict;
    int signal;             /* of a fault */
    int save_error;         /* an errno */
    _Atomic int task_error; /* the same, for any signal */
    char problem[256];      /* why a case was not replayed */
};

#endif
