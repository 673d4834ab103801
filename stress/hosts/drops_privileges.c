/* Changes directory, gives up root the way setpriv does, and then forks a worker.
 * A profiler's own thread must not make libc abort, and both processes must still be recorded,
 * though neither may open the capture any more. */
#include "host.h"

#include <grp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { NOBODY = 65534, CAPABILITY_VERSION_3 = 0x20080522 };

/* Capabilities belong to a thread, so only this one can change its groups afterwards. */
static void become_nobody(void)
{
    int header[2] = {CAPABILITY_VERSION_3, 0};
    struct {
        uint32_t effective, permitted, inheritable;
    } sets[2];
    CHECK_OK(prctl(PR_SET_KEEPCAPS, 1));
    CHECK_OK(setresuid(NOBODY, NOBODY, NOBODY));
    CHECK_OK((int)syscall(SYS_capget, header, sets));
    sets[0].effective = sets[0].permitted;
    CHECK_OK((int)syscall(SYS_capset, header, sets));
    CHECK_OK(setresgid(NOBODY, NOBODY, NOBODY));
    CHECK_OK(setgroups(0, NULL));
    memset(sets, 0, sizeof sets);
    CHECK_OK((int)syscall(SYS_capset, header, sets));
}

static FRAME void as_daemon(void)
{
    burn(300);
}

static FRAME void as_worker(void)
{
    burn(300);
}

int main(void)
{
    CHECK_OK(chdir("/"));
    if (geteuid() == 0)
        become_nobody();
    else
        fprintf(stderr, "note: not root, so there are no privileges to drop\n");
    as_daemon();

    int status;
    pid_t worker = fork();
    if (worker == 0) {
        as_worker();
        return 0;
    }
    CHECK(waitpid(worker, &status, 0) == worker && status == 0, "the worker failed");
    return 0;
}
