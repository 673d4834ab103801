/* Chooses which calls to sample, by their amounts: bytes, or nanoseconds.
 *
 * The amounts are laid end to end and cut into strata of one period, and each stratum has a point
 * at a random place. A call weighs a period for each point that falls in it, so its expected weight
 * is its amount, whatever the pattern of calls. That varies less than points at random intervals
 * do. A call of a period or more weighs just its amount, and is left out of the strata.
 *
 * This holds however calls are shared out among counters. So a hash of the thread can stand in for
 * thread-local storage, and threads that meet at a counter need no atomic operation. */
#ifndef EVENTS_HANDLER_STRATA_H
#define EVENTS_HANDLER_STRATA_H

#include <stdatomic.h>
#include <stdint.h>

/* Starts as zero. */
struct stratum {
    _Atomic uint64_t period; /* its own length */
    _Atomic uint64_t left;   /* to its end */
    _Atomic uint64_t point;  /* how far that lies before the end, from 1 to `period` */
};

/* Takes up `amount`, and returns its weight, which is mostly 0. New strata are `period` long. */
uint64_t stratum_advance(struct stratum *stratum, uint64_t amount, uint64_t period);

/* Takes up as much as meets no point, up to `most`, and returns that, for a caller that counts it
 * down by itself. What is left of it must be taken back before the stratum advances. */
uint64_t stratum_lend(struct stratum *stratum, uint64_t most);
void stratum_take_back(struct stratum *stratum, uint64_t unspent);

void strata_seed(uint64_t seed);

#endif
