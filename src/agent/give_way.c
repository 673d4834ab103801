#include "agent/give_way.h"

#include "agent/agent.h"
#include "agent/pending_signals.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/own_signal.h"
#include "os/system.h"
#include "sampler/thread_pause.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void give_way(enum pause_reason reason, bool applies, const char *note)
{
    if (!own_signals() || !agent_follows_threads() || agent_is_vfork_child())
        return;
    int saved_errno = errno;
    uint64_t mask = change_signal_mask(SIG_BLOCK, own_signals());
    pause_own_thread(reason, applies);
    discard_own_pending();
    change_signal_mask(SIG_SETMASK, mask);
    if (applies)
        notes_add("%s", note);
    errno = saved_errno;
}

void give_way_to_dispatch(bool is_on)
{
    give_way(PAUSE_FOR_DISPATCH, is_on,
             "threads that trap their own system calls (syscall user dispatch) are not sampled; "
             "their time is shown as [unsampled]");
}

void give_way_to_debugger(bool is_traced)
{
    give_way(PAUSE_FOR_DEBUGGER, is_traced,
             "a process that the program traces with ptrace is not sampled, since each sample "
             "would stop it; its time is shown as [unsampled]");
}

static bool has_agent(long pid)
{
    char line[512];
    snprintf(line, sizeof line, "/proc/%ld/maps", pid);
    FILE *maps = fopen(line, "re");
    if (!maps)
        return false;
    bool is_found = false;
    while (!is_found && fgets(line, sizeof line, maps))
        is_found = strstr(line, "libsigwalk-agent");
    fclose(maps);
    return is_found;
}

bool is_traced_by_host(void)
{
    static const char key[] = "\nTracerPid:";
    char status[512];
    if (read_small_file("/proc/self/status", status, sizeof status) <= 0)
        return false;
    const char *field = strstr(status, key);
    long tracer = field ? strtol(field + sizeof key - 1, NULL, 10) : 0;
    return tracer > 0 && has_agent(tracer);
}
