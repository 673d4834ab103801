/* The signals whose handler is ours. It stays installed for good: one may always be pending. */
#ifndef OS_OWN_SIGNAL_H
#define OS_OWN_SIGNAL_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef void (*signal_handler)(int signo, siginfo_t *info, void *ucontext);

/* Installs the handler for `signo`, or for a free real-time signal if that is 0. Returns the
 * signal, or a negative errno. */
int own_signal_take(int signo, signal_handler handler);

bool is_own_signal(int signo);

/* NULL unless the signal is ours, or is just being taken. */
signal_handler own_signal_handler(int signo);

/* As a kernel mask. */
uint64_t own_signals(void);

/* Blocks all but the C library's private signals. Returns the mask as it was. */
uint64_t block_signals(void);

/* A mask that blocks signals wholesale does not mean ours in particular, so ours can be left
 * out of it, and be put back in when the host reads it. */
bool is_blanket_mask(uint64_t mask);
uint64_t mask_sparing_own_signals(uint64_t mask);

/* For a signal of ours that kills when it is blocked, as a breakpoint's does: it is left out of
 * every mask, a handler's too. */
void own_signal_keep_unblocked(int signo);
uint64_t signals_kept_unblocked(void);

#endif
