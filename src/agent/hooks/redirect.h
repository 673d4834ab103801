/* Sends the host's calls of a function to a hook, with no exported symbol. So it costs nothing
 * until it is asked for, and works in a library that was loaded late.
 *
 * It changes the function's entry in its module's symbol table, which serves all that the loader
 * binds from then on, and then each slot that the loader has bound already. */
#ifndef AGENT_HOOKS_REDIRECT_H
#define AGENT_HOOKS_REDIRECT_H

#include "agent/hooks/dynamic.h"

typedef void (*any_function)(void);

struct redirection {
    const char *name;
    any_function hook; /* NULL to find the function and leave it be */
    any_function *real;
    uint64_t size; /* of the real function's code */
    bool is_made;
};

/* The first module that defines a name, as the loader would find it. It must be one that stays
 * loaded. */
bool find_definer(const char *name, struct dynamic *module);

static inline bool is_libc(const struct dynamic *module)
{
    return dynamic_next_definition(module, "__libc_start_main", NULL);
}

/* Redirects those that can be found, or with `only_in`, those that this module is first to define.
 * False if the kernel refused a change. */
bool redirect(struct redirection *list, size_t count, const struct dynamic *only_in);

/* A hook may still be called afterwards, through a pointer that the host has kept. */
void undo_redirections(struct redirection *list, size_t count);

#endif
