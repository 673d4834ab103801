/* All of libsigwalk: the walker, the sampler and the runtime plug-in interface. */
#ifndef SIGWALK_SIGWALK_H
#define SIGWALK_SIGWALK_H

#include <sigwalk/cpython.h>
#include <sigwalk/go.h>
#include <sigwalk/hotspot.h>
#include <sigwalk/process.h>
#include <sigwalk/runtime.h>
#include <sigwalk/sampler.h>
#include <sigwalk/v8.h>
#include <sigwalk/walk.h>

#endif
