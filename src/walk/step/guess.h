/* Guesses at the caller of a frame whose CFI is missing or wrong. */
#ifndef WALK_STEP_GUESS_H
#define WALK_STEP_GUESS_H

#include "walk/step/walk.h"

/* Steps out of the last frame by the frame pointer, or by a search of the stack. */
bool guess_caller(struct sigwalk_walk *walk, int failure);

static inline bool scan_spend(struct sigwalk_walk *walk, uint32_t cost)
{
    walk->scan.budget -= cost < walk->scan.budget ? cost : walk->scan.budget;
    return walk->scan.budget;
}

/* Searches below `limit`, for a caller that has CFI; or if that is 0, as far as a frame may reach.
 */
bool scan_step(struct sigwalk_walk *walk, const struct scanned_frame *frame, uint64_t limit);

enum scan_result { SCAN_NOT_TRIED, SCAN_NO_ANSWER, SCAN_FRAME_POINTER, SCAN_STEPPED };

/* Tries only the word that the frame's code would return through, if that is below its fp. */
enum scan_result scan_step_by_code(struct sigwalk_walk *walk, const struct scanned_frame *frame);

#endif
