/* Starts itself by vfork and by posix_spawn, and survives failed execs of both kinds.
 * A vfork child shares its parent's memory: a profiler must not end the parent's recording there.
 */
#include "host.h"

#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>

static FRAME void spawned(void)
{
    burn(150);
}

static FRAME void afterwards(void)
{
    burn(300);
}

static void expect_exit(pid_t child, int expected)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == expected << 8, "wait status %#x",
          status);
}

static FRAME pid_t start_by_vfork(char **arguments)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        execv(arguments[0], arguments);
        _exit(127);
    }
    return child;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        spawned();
        return 0;
    }
    char path[PATH_MAX];
    beside_executable(path, sizeof path, "spawns");
    char *self[] = {path, "child", NULL}, *missing[] = {"/nonexistent", NULL};

    pid_t child;
    expect_exit(start_by_vfork(self), 0);
    expect_exit(start_by_vfork(missing), 127);
    CHECK_OK(posix_spawn(&child, path, NULL, NULL, self, environ));
    expect_exit(child, 0);
    CHECK(execlp("no-such-program", "x", (char *)NULL) == -1 && errno == ENOENT, "errno %d", errno);
    afterwards();
    return 0;
}
