/* Reads one process's queue, and believes nothing that it has not checked. */
#ifndef COLLECTOR_CHANNEL_READER_H
#define COLLECTOR_CHANNEL_READER_H

#include "collector/code_table.h"
#include "collector/frame_supply.h"

struct channel_reader {
    struct queue queue;
    struct code_table code;
    struct frame_supply frames;
    struct metric_info metrics[MAX_METRICS]; /* a name is empty until it is defined */
    GPtrArray *notes;
    bool is_damaged; /* it is read no further */
};

void channel_reader_init(struct channel_reader *reader, struct channel_header *header, pid_t pid,
                         const char *program);
void channel_reader_release(struct channel_reader *reader);

/* Takes in definitions and notes up to the next event, and returns a copy of that, which lasts
 * until the next call on any reader. NULL when there is none, or the queue's position has reached
 * `end`. */
struct event *channel_reader_next(struct channel_reader *reader, uint64_t end);

#endif
