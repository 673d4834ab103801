/* The collector's round of its processes: it meets new ones, drains each, and retires those that
 * have ended. */
#ifndef COLLECTOR_VISITS_H
#define COLLECTOR_VISITS_H

#include "collector/collector.h"

static inline struct recorded_process *process_at(const struct collector *collector, size_t index)
{
    return collector->processes->pdata[index];
}

/* `flushes` also writes each process's chunk, and checks that the process is still there. */
void visit_all(struct collector *collector, uint64_t now_ns, bool flushes);

/* Starts the process's stream in the file of this turn. */
void begin_stream(struct collector *collector, struct recorded_process *process);

/* Takes `text`, for the summary. */
void add_problem(struct collector *collector, char *text);

#endif
