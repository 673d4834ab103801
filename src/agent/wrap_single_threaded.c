/* Calls that go wrong when a process has a thread that it does not know of. The writer ends for
 * the length of the call, and its successor inherits the outcome. */
#include "agent/agent.h"
#include "agent/real.h"
#include "sampler/writer_pause.h"

#include <grp.h>
#include <sched.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are lists, in their own brackets. */
#define WRAP_WITHOUT_WRITER(name, parameters, arguments, is_needed)                                \
    DECLARE_REAL(name)                                                                             \
    AGENT_EXPORT int name parameters                                                               \
    {                                                                                              \
        bool has_paused = (is_needed) && writer_pause_begin();                                     \
        int result = real_##name() arguments;                                                      \
        if (has_paused)                                                                            \
            writer_pause_end();                                                                    \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* The kernel refuses these to a process with several threads. */
WRAP_WITHOUT_WRITER(unshare, (int flags), (flags),
                    flags &(CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM))
WRAP_WITHOUT_WRITER(setns, (int fd, int type), (fd, type), true)

/* libc repeats these on every thread, and aborts if the results differ. They do once a thread has
 * changed its own capabilities, as setpriv and many daemons do while they drop privileges. */
WRAP_WITHOUT_WRITER(setuid, (uid_t user), (user), writer_has_other_rights())
WRAP_WITHOUT_WRITER(setgid, (gid_t group), (group), writer_has_other_rights())
WRAP_WITHOUT_WRITER(seteuid, (uid_t user), (user), writer_has_other_rights())
WRAP_WITHOUT_WRITER(setegid, (gid_t group), (group), writer_has_other_rights())
WRAP_WITHOUT_WRITER(setreuid, (uid_t real, uid_t effective), (real, effective),
                    writer_has_other_rights())
WRAP_WITHOUT_WRITER(setregid, (gid_t real, gid_t effective), (real, effective),
                    writer_has_other_rights())
WRAP_WITHOUT_WRITER(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved),
                    writer_has_other_rights())
WRAP_WITHOUT_WRITER(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved),
                    writer_has_other_rights())
WRAP_WITHOUT_WRITER(setgroups, (size_t count, const gid_t *groups), (count, groups),
                    writer_has_other_rights())
WRAP_WITHOUT_WRITER(initgroups, (const char *user, gid_t group), (user, group),
                    writer_has_other_rights())
