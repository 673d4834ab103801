/* The last step of the commands that write a capture. */
#ifndef CLI_FINISH_H
#define CLI_FINISH_H

#include <stdbool.h>

/* Adds the symbols that the capture at `path` needs, then prints its warnings and a short summary
 * on stderr. Returns false, having said why, when it cannot be read. */
bool finish_capture(const char *path);

#endif
