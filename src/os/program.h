/* Whether the agent can be preloaded into a program. It is signal-safe, keeps errno, and may be
 * called in the child of a vfork. */
#ifndef OS_PROGRAM_H
#define OS_PROGRAM_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum preload_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_NO_FILE, /* the exec will fail */
    /* The loader, if there is one, ignores the agent in silence. */
    OBSTACLE_STATIC,
    OBSTACLE_SETUID,
    OBSTACLE_SETGID,
    OBSTACLE_CAPABILITIES,
    OBSTACLE_NOT_IN_ENVIRONMENT,
    /* The loader would complain, or refuse to start the program. */
    OBSTACLE_32_BIT,
    OBSTACLE_OTHER_CPU,
    OBSTACLE_OTHER_LIBC,
    OBSTACLE_AGENT_UNREADABLE,
    OBSTACLE_NO_LIBC, /* the agent would load, and lose its signal */
    OBSTACLE_COUNT
};

static inline bool obstacle_upsets_loader(enum preload_obstacle obstacle)
{
    return obstacle >= OBSTACLE_32_BIT;
}

/* Whether such a program can be sampled from outside instead. */
static inline bool obstacle_allows_observer(enum preload_obstacle obstacle)
{
    return obstacle == OBSTACLE_STATIC || obstacle == OBSTACLE_NOT_IN_ENVIRONMENT ||
           obstacle >= OBSTACLE_OTHER_LIBC;
}

/* Where Yama allows tracing only by ancestors, lets this process's descendants trace the caller. */
void allow_tracing_by(int32_t pid);

#define AGENT_FILE_NAME "libsigwalk-agent.so"

/* A phrase to follow the program's name, such as "is statically linked". */
const char *obstacle_text(enum preload_obstacle obstacle);

enum { INTERPRETER_LINE_SIZE = 256 };

/* Looks at the file that execveat(folder, path) would run; an empty path means `folder` itself.
 * `interpreter` is set to the program that runs it if it is a script, and else made empty. */
enum preload_obstacle inspect_program(int folder, const char *path, bool agent_uses_musl,
                                      char interpreter[INTERPRETER_LINE_SIZE]);

/* Finds a name along PATH as execvp does. Returns `name`, `found`, or NULL. */
const char *search_path(const char *name, char found[PATH_MAX]);

/* Such a path, as /proc/self/fd/3, means another file in each process. */
bool path_names_descriptor(const char *path);

const char *base_name(const char *path);

#endif
