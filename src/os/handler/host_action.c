#include "os/handler/host_action.h"

#include "os/handler/kernel.h"

#include <stdatomic.h>
#include <ucontext.h>

enum { SIGNAL_COUNT = 64, VERSIONS = 4 };

struct action {
    void (*handler)(int, siginfo_t *, void *);
    uint64_t mask;
    int flags;
};

/* A change goes into a fresh version, so that a handler never reads half of one. */
static struct {
    struct action versions[VERSIONS];
    atomic_uint newest, current;
} actions[SIGNAL_COUNT + 1];

static _Atomic(bool (*)(const siginfo_t *, void *)) holder;

static struct action current_action(int signo)
{
    return actions[signo].versions[atomic_load(&actions[signo].current)];
}

static void publish(int signo, struct action action)
{
    unsigned version = (atomic_fetch_add(&actions[signo].newest, 1) + 1) % VERSIONS;
    actions[signo].versions[version] = action;
    atomic_store(&actions[signo].current, version);
}

void host_action_get(int signo, struct sigaction *action)
{
    struct action current = current_action(signo);
    *action = (struct sigaction){.sa_sigaction = current.handler, .sa_flags = current.flags};
    set_mask(&action->sa_mask, current.mask);
}

void host_action_set(int signo, const struct sigaction *action)
{
    publish(signo,
            (struct action){action->sa_sigaction, mask_of(&action->sa_mask), action->sa_flags});
}

void die_of(int signo)
{
    uint64_t default_action[4] = {0};
    kernel_call(SYS_rt_sigaction, signo, (long)default_action, 0, sizeof(uint64_t));
    kernel_call(SYS_tkill, kernel_call(SYS_gettid, 0, 0, 0, 0), signo, 0, 0);
}

void hold_signals_with(bool (*hold)(const siginfo_t *info, void *ucontext))
{
    atomic_store(&holder, hold);
}

void forward_to_host(int signo, siginfo_t *info, void *ucontext)
{
    bool (*hold)(const siginfo_t *, void *) = atomic_load(&holder);
    if (hold && hold(info, ucontext))
        return;
    struct action action = current_action(signo);
    uintptr_t handler = (uintptr_t)action.handler;
    if (handler == (uintptr_t)SIG_DFL && signo != SIGURG)
        die_of(signo);
    if (handler == (uintptr_t)SIG_DFL || handler == (uintptr_t)SIG_IGN)
        return;

    if ((unsigned)action.flags & SA_RESETHAND)
        publish(signo, (struct action){0});
    uint64_t mask = mask_of(&((const ucontext_t *)ucontext)->uc_sigmask) | action.mask;
    change_signal_mask(SIG_SETMASK, mask | (action.flags & SA_NODEFER ? 0 : signal_bit(signo)));
    /* The kernel too passes all three arguments, with or without SA_SIGINFO. */
    action.handler(signo, info, ucontext);
}
