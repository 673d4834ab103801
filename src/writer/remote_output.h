/* Under `sigwalk record`, a process writes no file: its queue lies in the arena, and the collector
 * drains it. */
#ifndef WRITER_REMOTE_OUTPUT_H
#define WRITER_REMOTE_OUTPUT_H

#include "events/handler/channel.h"
#include "writer/arena_client.h"

/* Starts as zero. */
struct remote_output {
    struct arena_client client;
    struct collector_link *link;
    uint32_t index, claim; /* of the open channel */
    bool has_other_pid_namespace;
};

/* Claims a channel and points `channel` at it. The caller adds to what its header says of the
 * owner, and then publishes it. NULL if there is none to be had. */
struct channel_owner *remote_claim(struct remote_output *remote, struct channel *channel,
                                   bool is_forked);
void remote_publish(struct remote_output *remote);

/* Returns once the collector has written all that was queued: 0, or -ETIMEDOUT. */
int remote_flush(struct remote_output *remote, uint64_t patience_ns);

/* How long the host may be held up only so that the collector can look at it. */
#define LOOK_PATIENCE_NS UINT64_C(250000000)

/* Gives the channel back, and waits a little for the collector to finish with the process. */
void remote_end(struct remote_output *remote, uint64_t cpu_ns_at_exec);

#endif
