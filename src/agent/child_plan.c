#include "agent/child_plan.h"

#include "agent/agent.h"
#include "os/handler/kernel.h"
#include "sampler/collected.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
#define SEPARATORS ": "

#ifdef __GLIBC__
static const bool uses_musl = false;
#else
static const bool uses_musl = true;
#endif

/* The loader takes the last of several. */
static const char *find_entry(char *const environment[], const char *start, size_t *count)
{
    const char *found = NULL;
    for (*count = 0; environment && environment[*count]; ++*count)
        if (strncmp(environment[*count], start, strlen(start)) == 0)
            found = environment[*count];
    return found;
}

/* The next item of a list that is the agent, or NULL. */
static const char *find_agent(const char *list, size_t *length)
{
    static const char name[] = AGENT_FILE_NAME;
    for (; *(list += strspn(list, SEPARATORS)); list += *length) {
        *length = strcspn(list, SEPARATORS);
        if (*length >= strlen(name) && !memcmp(list + *length - strlen(name), name, strlen(name)))
            return list;
    }
    return NULL;
}

static bool can_read(const char *item, size_t length)
{
    char path[512];
    if (item[0] != '/' || length >= sizeof path)
        return true;
    ((char *)memcpy(path, item, length))[length] = '\0';
    /* By the real ids, so capabilities that the exec will drop do not count. */
    return kernel_call(SYS_faccessat, AT_FDCWD, (long)path, R_OK, 0) == 0;
}

struct child_plan child_plan_make(int folder, const char *path, char *const environment[])
{
    struct child_plan plan = {.environment = environment, .obstacle = OBSTACLE_NO_FILE};
    char interpreter[INTERPRETER_LINE_SIZE];
    if (path)
        plan.obstacle = inspect_program(folder, path, uses_musl, interpreter);
    if (plan.obstacle == OBSTACLE_NO_FILE)
        return plan;

    size_t count, length = 0;
    const char *options = find_entry(environment, OPTIONS_VARIABLE "=", &count);
    const char *preload = find_entry(environment, PRELOAD, &count);
    const char *agent = preload ? find_agent(preload + strlen(PRELOAD), &length) : NULL;
    if (plan.obstacle == OBSTACLE_NONE)
        plan.obstacle = !agent                    ? OBSTACLE_NOT_IN_ENVIRONMENT
                        : can_read(agent, length) ? OBSTACLE_NONE
                                                  : OBSTACLE_AGENT_UNREADABLE;
    plan.preload = agent ? preload : NULL;
    plan.lacks_options = agent && !options && agent_options_entry();
    if (plan.lacks_options || (agent && obstacle_upsets_loader(plan.obstacle)))
        plan.room = (count + 2) * sizeof *environment + strlen(preload) + 1;

    /* A program that is given other options belongs to another recording, or to none. */
    bool is_ours = !options || (agent_options_entry() && !strcmp(options, agent_options_entry()));
    bool is_named = *path || plan.obstacle != OBSTACLE_NONE;
    if (!is_ours || !is_named || strcmp(base_name(path), "sigwalk") == 0)
        return plan;
    plan.needs_observer = obstacle_allows_observer(plan.obstacle) && collected_can_observe();
    plan.announcement = arena_announce(collected_arena(), *path ? path : "a program", plan.obstacle,
                                       plan.needs_observer);
    return plan;
}

void child_plan_observe(const struct child_plan *plan, pid_t child)
{
    struct arena_client *arena = collected_arena();
    if (!plan->needs_observer)
        return;
    if (!child)
        allow_tracing_by((int32_t)arena->address.pid);
    arena_request_observer(arena, child ? child : (pid_t)kernel_call(SYS_getpid, 0, 0, 0, 0),
                           child ? OBSERVE_NEW_PROGRAM : OBSERVE_AFTER_EXEC);
}

static char *without_agent(const char *entry, char *copy)
{
    size_t length;
    memcpy(copy, entry, strlen(entry) + 1);
    for (char *agent; (agent = (char *)find_agent(copy + strlen(PRELOAD), &length));)
        memmove(agent, agent + length, strlen(agent + length) + 1);
    const char *rest = copy + strlen(PRELOAD);
    return rest[strspn(rest, SEPARATORS)] ? copy : NULL;
}

void child_plan_edit(struct child_plan *plan, void *room)
{
    if (!plan->room)
        return;
    char **edited = room, **next = edited;
    char *text = (char *)room + plan->room - strlen(plan->preload) - 1;
    for (char *const *entry = plan->environment; *entry; entry++) {
        bool removes = *entry == plan->preload && obstacle_upsets_loader(plan->obstacle);
        if ((*next = removes ? without_agent(*entry, text) : *entry))
            next++;
    }
    if (plan->lacks_options)
        *next++ = (char *)agent_options_entry();
    *next = NULL;
    plan->environment = edited;
}
