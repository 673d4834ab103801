/* Calls that go wrong when a process has a thread that it does not know of. The writer ends for
 * the length of the call, and its successor inherits the outcome. */
#include "agent/agent.h"
#include "agent/real.h"
#include "sampler/sampler.h"

#include <grp.h>
#include <sched.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are lists, in their own brackets. */
#define WRAP_ALONE(name, parameters, arguments, is_needed)                                         \
    DECLARE_REAL(name)                                                                             \
    AGENT_EXPORT int name parameters                                                               \
    {                                                                                              \
        bool stepped_aside = (is_needed) && sampler_step_aside();                                  \
        int result = real_##name() arguments;                                                      \
        if (stepped_aside)                                                                         \
            sampler_step_back();                                                                   \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* The kernel refuses these to a process with several threads. */
WRAP_ALONE(unshare, (int flags), (flags),
           flags &(CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM))
WRAP_ALONE(setns, (int fd, int type), (fd, type), true)

/* libc repeats these on every thread, and aborts if the results differ. They do once a thread has
 * changed its own capabilities, as setpriv and many daemons do while they drop privileges. */
WRAP_ALONE(setuid, (uid_t user), (user), sampler_writer_has_other_rights())
WRAP_ALONE(setgid, (gid_t group), (group), sampler_writer_has_other_rights())
WRAP_ALONE(seteuid, (uid_t user), (user), sampler_writer_has_other_rights())
WRAP_ALONE(setegid, (gid_t group), (group), sampler_writer_has_other_rights())
WRAP_ALONE(setreuid, (uid_t real, uid_t effective), (real, effective),
           sampler_writer_has_other_rights())
WRAP_ALONE(setregid, (gid_t real, gid_t effective), (real, effective),
           sampler_writer_has_other_rights())
WRAP_ALONE(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved),
           sampler_writer_has_other_rights())
WRAP_ALONE(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved),
           sampler_writer_has_other_rights())
WRAP_ALONE(setgroups, (size_t count, const gid_t *groups), (count, groups),
           sampler_writer_has_other_rights())
WRAP_ALONE(initgroups, (const char *user, gid_t group), (user, group),
           sampler_writer_has_other_rights())
