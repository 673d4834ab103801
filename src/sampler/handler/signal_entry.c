#include "sampler/handler/signal_entry.h"

#include "hot_code.h"
#include "sampler/state.h"

/* With no initialiser, it takes no room in the library's file. */
struct sampler sampler;

HOT_IN_WALK void sampler_signal_handler(int signo, siginfo_t *info, void *ucontext)
{
    events_handle_signal(&sampler.events, signo, info, ucontext);
}
