/* The events of the blocks that are still held, kept so that each file of a loop can begin with
 * them. It never calls malloc. */
#ifndef WRITER_LEDGER_H
#define WRITER_LEDGER_H

#include "events/handler/event.h"

/* Starts as zero. */
struct ledger {
    struct ledger_pages *pages;
    bool is_incomplete; /* a block did not fit */
};

/* Takes in an event that begins a block, or one that changes it. */
void ledger_apply(struct ledger *ledger, const struct event *event);

/* Each event's weight is what its block holds now. */
void ledger_visit(struct ledger *ledger, void (*visit)(struct event *event, void *data),
                  void *data);

void ledger_clear(struct ledger *ledger);

#endif
