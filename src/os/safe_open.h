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

/* Whether a descriptor from open_capture() is still open, in any process. Each holds a lock on one
 * byte past CAPTURE_PUSHER_LOCK, far beyond the file's end. That byte itself is for pushers. */
#define CAPTURE_PUSHER_LOCK (1LL << 62)
bool capture_has_writer(const char *path);

/* What to say of an error from these. */
const char *open_error_text(int negative_errno);

#endif
