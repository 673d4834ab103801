/* Resets every signal, as daemons do, and later handles every real-time one, as runtimes do.
 * A profiler must survive both, hand over the host's own signals, and add none. */
#include "host.h"

#include <signal.h>

static volatile sig_atomic_t received[65], strays;

static FRAME void on_signal(int signo, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code == SI_QUEUE && info->si_value.sival_int == signo)
        received[signo]++;
    else
        strays++;
}

static FRAME void after_reset(void)
{
    for (int signo = 1; signo <= SIGRTMAX; signo++)
        signal(signo, SIG_DFL);
    burn(300);
}

static FRAME void after_claim(void)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, old;
    /* An emulator keeps the top two for itself. */
    int last = SIGRTMAX - 2;
    for (int signo = SIGRTMIN; signo <= last; signo++) {
        CHECK_OK(sigaction(signo, &action, &old));
        CHECK(old.sa_handler == SIG_DFL, "signal %d already had a handler", signo);
    }
    burn(300);
    for (int signo = SIGRTMIN; signo <= last; signo++) {
        CHECK_OK(sigqueue(getpid(), signo, (union sigval){.sival_int = signo}));
        CHECK(received[signo] == 1, "signal %d came %d times", signo, (int)received[signo]);
    }
    CHECK(strays == 0, "got %d signals that the host never sent", (int)strays);
}

int main(void)
{
    after_reset();
    after_claim();
    return 0;
}
