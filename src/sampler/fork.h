/* Gives the child of a fork a recording of its own. */
#ifndef SAMPLER_FORK_H
#define SAMPLER_FORK_H

/* Call it once. */
void follow_forks(void);

#endif
