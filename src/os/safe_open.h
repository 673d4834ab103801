/* Opens files to write, without following a link that another user has planted in a folder that
 * several can write to. It calls no malloc. Both return a descriptor, or a negative errno, which is
 * -EPERM for such a link. */
#ifndef OS_SAFE_OPEN_H
#define OS_SAFE_OPEN_H

#include <stdbool.h>

/* As open() with O_CREAT and O_CLOEXEC. */
int open_safely(const char *path, int flags);

/* Opens a capture for appending. If `is_new`, it starts empty, and a file already there is kept
 * as PATH.old. */
int open_capture(const char *path, bool is_new);

/* What to say of an error from these. */
const char *open_error_text(int negative_errno);

#endif
