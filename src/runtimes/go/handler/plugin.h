/* The plug-in for Go, from 1.19 to 1.26. */
#ifndef RUNTIMES_GO_HANDLER_PLUGIN_H
#define RUNTIMES_GO_HANDLER_PLUGIN_H

#include <sigwalk/runtime.h>

extern const struct sigwalk_runtime go_runtime;

#endif
