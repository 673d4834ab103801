/* A trace's counts, on their way to the capture. One thread at a time may use them. */
#ifndef TRACE_NATIVE_TALLY_H
#define TRACE_NATIVE_TALLY_H

#include "capture/write/encoder.h"

enum { MAX_TRACE_DEPTH = 8192, MAX_SITES = 1 << 21 };

/* A site is a pc in a calling context, and a context is the site of a call's return address. */
typedef uint32_t site_id;

struct tally;

/* NULL when there is no memory. */
struct tally *tally_create(const char *capture);

/* The context of the root's own instructions on this thread. */
site_id tally_thread(struct tally *tally, int32_t tid);

/* The context inside a call that returns to `pc`. */
site_id tally_context(struct tally *tally, site_id caller, uint64_t pc);

void tally_instruction(struct tally *tally, site_id context, uint64_t pc);
void tally_call(struct tally *tally, site_id context, uint64_t function);
void tally_branch(struct tally *tally, int32_t tid, uint64_t from, uint64_t to);

/* Whether more could be lost: stop counting. */
bool tally_is_full(const struct tally *tally);

__attribute__((format(printf, 2, 3))) void tally_note(struct tally *tally, const char *format, ...);

/* Writes what is new. `finish` marks the capture as whole so far: the host may end at any time. */
void tally_write(struct tally *tally, bool finish);

#endif
