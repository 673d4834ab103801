/* Python frames: the runtime plug-in for CPython 3.9 to 3.14. */
#ifndef SIGWALK_CPYTHON_H
#define SIGWALK_CPYTHON_H

#include <sigwalk/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds Python frames to all later walks. The interpreter is found when a walk first meets it, so it
 * may be loaded later, or never. Calling this again is harmless. Returns 0, or -ENOSPC if there are
 * too many runtimes. Any thread; not signal-safe. */
SIGWALK_API int sigwalk_cpython_attach(void);

#ifdef __cplusplus
}
#endif

#endif
