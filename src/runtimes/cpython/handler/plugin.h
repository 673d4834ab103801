/* The plug-in's callbacks. */
#ifndef RUNTIMES_CPYTHON_HANDLER_PLUGIN_H
#define RUNTIMES_CPYTHON_HANDLER_PLUGIN_H

#include <sigwalk/runtime.h>

bool cpython_inspect(void *unused, struct sigwalk_walk *walk, uint32_t module);
int cpython_after_native(void *unused, struct sigwalk_walk *walk,
                         const struct sigwalk_native_frame *native);

#endif
