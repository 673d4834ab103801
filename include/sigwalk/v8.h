/* JavaScript frames: the runtime plug-in for V8, as in Node 20, 22 and 24. */
#ifndef SIGWALK_V8_H
#define SIGWALK_V8_H

#include <sigwalk/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds V8's frames to all later walks, for a V8 that is loaded now or later. Calling it again is
 * harmless. Returns 0, or -ENOSPC if there are too many runtimes. Any thread; not signal-safe. */
SIGWALK_API int sigwalk_v8_attach(void);

#ifdef __cplusplus
}
#endif

#endif
