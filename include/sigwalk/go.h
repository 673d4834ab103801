/* Go frames: the runtime plug-in for Go 1.19 to 1.26. */
#ifndef SIGWALK_GO_H
#define SIGWALK_GO_H

#include <sigwalk/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds Go's frames to all later walks, for Go code that is loaded now or later. Calling it again is
 * harmless. Returns 0, or -ENOSPC if there are too many runtimes. Any thread; not signal-safe. */
SIGWALK_API int sigwalk_go_attach(void);

#ifdef __cplusplus
}
#endif

#endif
