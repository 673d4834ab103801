#ifndef THREADS_HANDLER_SOLE_THREAD_H
#define THREADS_HANDLER_SOLE_THREAD_H

#include "threads/registry.h"

/* Whether the calling thread is the host's only one. While it runs our handler, nothing can then
 * unmap or protect a page. Always false until sole_thread_watch(), and with a libc that does not
 * count its threads. */
bool is_sole_thread(const struct registry *registry);

/* For a caller that sees each call of clone(), and reports those that share the memory. */
void sole_thread_watch(const atomic_uint *libc_thread_count);
void sole_thread_rule_out(void);

/* Set by the writer thread, for no longer than libc counts it. */
void sole_thread_discount_writer(bool is_running);

#endif
