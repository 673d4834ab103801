/* The breakpoint on the root, which follows its file as that is loaded and unloaded. */
#ifndef TRACE_NATIVE_ROOT_H
#define TRACE_NATIVE_ROOT_H

#include "cpu_step.h"

/* `name` is as for native_trace_start(). These return 0 or a negative errno. */
int root_watch(const char *name);
/* Call it when the loader's breakpoint is reached. */
int root_refresh(void);

/* Takes the breakpoints out for good. */
void root_forget(void);

const struct cpu_breakpoint *root_breakpoint_at(uint64_t pc);

/* The breakpoint that raised this signal, with the pc put back on it, or NULL. */
const struct cpu_breakpoint *root_breakpoint_hit(const siginfo_t *info, void *ucontext);

bool is_root_breakpoint(const struct cpu_breakpoint *breakpoint);

#endif
