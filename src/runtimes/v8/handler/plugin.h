/* The plug-in for V8, as in Node 20, 22 and 24. */
#ifndef RUNTIMES_V8_HANDLER_PLUGIN_H
#define RUNTIMES_V8_HANDLER_PLUGIN_H

#include <sigwalk/runtime.h>

extern const struct sigwalk_runtime v8_runtime;

#endif
