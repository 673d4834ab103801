/* Finds the process that the user means. */
#ifndef CLI_ATTACH_CHOOSE_H
#define CLI_ATTACH_CHOOSE_H

#include <sys/types.h>

/* `text` is a process id, or a name: a program's, or else a script's, jar's or main class's.
 * Returns 0 after complaining, as when several match. */
pid_t choose_process(const char *text);

#endif
