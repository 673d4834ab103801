/* Where the kernel delivers the sampler's signals. */
#ifndef SAMPLER_HANDLER_SIGNAL_ENTRY_H
#define SAMPLER_HANDLER_SIGNAL_ENTRY_H

#include <signal.h>

void sampler_signal_handler(int signo, siginfo_t *info, void *ucontext);

#endif
