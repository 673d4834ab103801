/* The text behind sigwalk_last_error(). */
#ifndef SAMPLER_LAST_ERROR_H
#define SAMPLER_LAST_ERROR_H

/* Returns `result`. If that is a negative errno, the calling thread's last error becomes `text`, or
 * with NULL what the number means for the sampler. Not signal-safe. */
int remember_error(int result, const char *text);

#endif
