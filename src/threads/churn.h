/* The writer's part in sparing very short threads their timers: see registry_defer_arming(). */
#ifndef THREADS_CHURN_H
#define THREADS_CHURN_H

#include <stdint.h>

/* Returns when it must be called again at the latest. */
uint64_t churn_tend(uint64_t now_ns);

#endif
