/* Java frames: the runtime plug-in for the HotSpot JVM, JDK 8 to 25. */
#ifndef SIGWALK_HOTSPOT_H
#define SIGWALK_HOTSPOT_H

#include <sigwalk/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Finds the JVM in this process, reads its layout, and adds Java frames to all later walks. It
 * works as soon as libjvm.so is loaded, even before the VM is created, and uses neither JNI nor
 * JVMTI. Calling it again is harmless. Returns 0, or:
 *   -ENOENT   no libjvm.so is loaded
 *   -EAGAIN   it is still being loaded
 *   -ENOTSUP  it is not HotSpot, or its layout is unknown
 *   -ENOSPC   there are too many runtimes
 * Any thread; not signal-safe. */
SIGWALK_API int sigwalk_hotspot_attach(void);

#ifdef __cplusplus
}
#endif

#endif
