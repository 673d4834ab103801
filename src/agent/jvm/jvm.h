/* What the preloaded agent tells its JVM half. libjvm.so is loaded after the constructors ran. */
#ifndef AGENT_JVM_JVM_H
#define AGENT_JVM_JVM_H

#include "options/options.h"

/* Called before each pthread_create. Takes no lock unless `start_routine` is a JVM's. */
void jvm_before_thread_create(uint64_t start_routine);

/* Traces options->root, for which java_trace_wanted() holds, if this process makes a JVM. */
void jvm_trace_when_ready(const struct options *options);

#endif
