/* Follows blocks from their allocation to their release, to find what is live and its peak. */
#ifndef PROFILE_HOLDINGS_H
#define PROFILE_HOLDINGS_H

#include "profile/builder.h"

/* The blocks of one metric that one process has in one input. */
struct holding;

struct holding *holding_of(struct builder *builder, const struct process *process,
                           const struct metric *metric, uint64_t series);

/* `sample` is the block as it begins. It takes effect at `since_ns`, which is later if an earlier
 * file has its beginning. */
void holding_add(struct holding *holding, uint64_t id, struct attribution attribution,
                 struct timed_sample sample, uint64_t since_ns);
void holding_change(struct holding *holding, uint64_t id, uint64_t weight, uint64_t time_ns);

/* Its process was still there at this time. */
void holding_lasts_until(struct holding *holding, uint64_t time_ns);

void holdings_end_input(struct builder *builder);

/* Ends a pass: adds what is still held as samples. */
void holdings_settle(struct builder *builder);

/* After the filters, gives each metric of blocks its peak, and its levels on the timeline. */
void holdings_measure(struct builder *builder);

void holdings_free(struct builder *builder);

#endif
