/* The last step of the commands that write a capture. */
#ifndef CLI_FINISH_H
#define CLI_FINISH_H

#include <stdbool.h>
#include <stdint.h>

/* Adds the symbols that the capture at `path` needs, then prints its warnings and a short summary
 * on stderr. Returns false, having said why, when it cannot be read. */
bool finish_capture(const char *path);

/* The same for a command that was sampled from its start to its end. What the kernel charged to
 * it beyond the capture's CPU time is added as unsampled, or as a warning if it was killed. */
bool finish_whole_capture(const char *path, uint64_t charged_ns, bool was_killed);

#endif
