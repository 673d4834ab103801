#ifndef PROFILE_SYMBOLS_DEBUG_FRAME_H
#define PROFILE_SYMBOLS_DEBUG_FRAME_H

#include <glib.h>
#include <stdint.h>

/* The .debug_frame of a file, or else of its debug file, inflated if need be. NULL if neither has
 * one, or the file has another build id. It never uses the network. */
GBytes *read_debug_frame(const char *path, const uint8_t *build_id, size_t build_id_size);

#endif
