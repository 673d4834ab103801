/* Ways to end or copy a process that the handlers of exit and fork do not cover. */
#include "agent/agent.h"
#include "agent/real.h"
#include "sampler/fork.h"
#include "sampler/process_life.h"

#include <stdlib.h>
#include <unistd.h>

DECLARE_REAL(_exit)
DECLARE_REAL(fork)
DECLARE_REAL(daemon)

AGENT_EXPORT void _exit(int status)
{
    sampler_before_exit();
    real__exit()(status);
    __builtin_unreachable();
}

AGENT_EXPORT void _Exit(int status)
{
    _exit(status);
}

AGENT_EXPORT pid_t fork(void)
{
    return fork_with_late_writer(real_fork());
}

/* The parent leaves by libc's own _exit. Only the child returns, with a recording of its own. */
AGENT_EXPORT int daemon(int keeps_folder, int keeps_descriptors)
{
    sampler_before_exec();
    int result = real_daemon()(keeps_folder, keeps_descriptors);
    sampler_after_failed_exec();
    return result;
}
