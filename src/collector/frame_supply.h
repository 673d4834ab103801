/* Sends a process the .debug_frame of each module that it defines. */
#ifndef COLLECTOR_FRAME_SUPPLY_H
#define COLLECTOR_FRAME_SUPPLY_H

#include "events/handler/arena.h"

#include <glib.h>

/* The section, from the file or its debug file, or NULL. */
typedef GBytes *debug_frame_reader(const char *path, const uint8_t *build_id, size_t build_id_size);

/* Until this is called, nothing is sent. */
void frame_supply_read_with(debug_frame_reader *reader);

/* Our own record of what the channel holds. */
struct frame_supply {
    struct channel_header *header;
    uint32_t count;
    size_t used;
};

/* False if the module has the section, and the channel has no room for it. */
bool frame_supply_send(struct frame_supply *supply, uint32_t id,
                       const struct sigwalk_module *module);

#endif
