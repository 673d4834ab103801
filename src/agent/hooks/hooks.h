/* The events nativemem and nativelock, which hook functions of the host's. */
#ifndef AGENT_HOOKS_HOOKS_H
#define AGENT_HOOKS_HOOKS_H

#include "agent/hooks/redirect.h"
#include "options/options.h"

/* Once a recording has started, hooks what its options ask for, and nothing else. */
void hooks_install(const struct options *options);
void hooks_remove(void);

/* The rest is for this folder. */

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

/* Defines real_NAME, which redirect() sets. */
/* NOLINTBEGIN(bugprone-macro-parentheses): these take a list of parameters, and a literal */
#define REAL(type, name, parameters) static type(*real_##name) parameters;
#define HOOKED_AS(symbol, function)                                                                \
    {.name = symbol,                                                                               \
     .hook = (any_function)hook_##function,                                                        \
     .real = (any_function *)&real_##function},
#define HOOKED(function) HOOKED_AS(#function, function)
#define FOUND(function) {.name = #function, .real = (any_function *)&real_##function},
/* NOLINTEND(bugprone-macro-parentheses) */

/* Each returns false if the kernel refused a change, and then must be undone. */
bool hook_allocator(void);
bool hook_mappings(void);
bool hook_locks(void);
void unhook_allocator(void);
void unhook_mappings(void);
void unhook_locks(void);

/* Whether a call with this return address comes from the allocator itself, which is then serving a
 * call that is counted already. */
bool is_allocators_own_call(uint64_t return_address);

#endif
