/* The plug-in's callbacks. Their data is a struct vm_layout. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_PLUGIN_H
#define RUNTIMES_HOTSPOT_HANDLER_PLUGIN_H

#include "runtimes/hotspot/handler/vm.h"

bool hotspot_claims(void *layout, struct sigwalk_walk *walk, uint64_t pc);
int hotspot_step(void *layout, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor);
int hotspot_anchor(void *layout, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor);

#endif
