#include "agent/hooks/hooks.h"

#include "agent/agent.h"
#include "agent/hooks/heap.h"

static void warn_of_refusal(const char *event)
{
    agent_warn("%s records nothing: the kernel does not let this process change its own links, "
               "as under SELinux or a seccomp filter on mprotect",
               event);
}

static void hook_memory(const struct options *options)
{
    if (!heap_begin(!options->nofree)) {
        agent_warn("nativemem records nothing: there is no memory for its tables");
    } else if (!hook_allocator() || !hook_mappings()) {
        unhook_allocator();
        unhook_mappings();
        warn_of_refusal("nativemem");
    }
}

void hooks_install(const struct options *options)
{
    hooks_remove();
    if (options->nativemem_bytes)
        hook_memory(options);
    if (options->nativelock_ns && !hook_locks()) {
        unhook_locks();
        warn_of_refusal("nativelock");
    }
}

void hooks_remove(void)
{
    unhook_allocator();
    unhook_mappings();
    unhook_locks();
}
