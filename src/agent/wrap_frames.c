/* __register_frame and its relatives: the walker gets the CFI that a JIT compiler gives to the C++
 * unwinder. */
#include "agent/agent.h"
#include "walk/walker.h"

#include <dlfcn.h>
#include <stdatomic.h>

/* The type of them all, with as many arguments as the longest has. */
typedef void *frame_function(const void *frames, void *object, void *text, void *data);

static void *symbol_in(const char *loaded_file, const char *name)
{
    void *handle = dlopen(loaded_file, RTLD_LAZY | RTLD_NOLOAD);
    void *address = handle ? dlsym(handle, name) : NULL;
    if (handle)
        dlclose(handle);
    return address;
}

/* What the caller would have been bound to. A library that was opened with RTLD_LOCAL, as Python's
 * extensions are, brings an unwinder that RTLD_NEXT does not see. */
static void *find_local(const char *name, const void *caller, const void *wrapper)
{
    Dl_info file = {0};
    void *address = dladdr(caller, &file) ? symbol_in(file.dli_fname, name) : NULL;
    /* After a tail call, the return address is in some other file. */
    if (!address || address == wrapper)
        address = symbol_in("libgcc_s.so.1", name);
    if (!address)
        address = symbol_in("libunwind.so.1", name);
    dlerror();
    return address;
}

/* NULL if no unwinder is loaded: start-up files call these through weak references. */
static frame_function *find_real(void *_Atomic *global, const char *name, const void *caller,
                                 const void *wrapper)
{
    if (!*global)
        *global = dlsym(RTLD_NEXT, name);
    return (frame_function *)(*global ? *global : find_local(name, caller, wrapper));
}

static void register_table(const void *table)
{
    for (const void *const *frames = table; *frames; frames++)
        walk_register_frames(*frames);
}

#define WRAP(name, tell_walker)                                                                    \
    AGENT_EXPORT frame_function wrap##name __asm__(#name);                                         \
    void *wrap##name(const void *frames, void *object, void *text, void *data)                     \
    {                                                                                              \
        static void *_Atomic global;                                                               \
        frame_function *real = find_real(&global, #name, __builtin_return_address(0), wrap##name); \
        if (frames)                                                                                \
            tell_walker(frames);                                                                   \
        return real ? real(frames, object, text, data) : NULL;                                     \
    }

WRAP(__register_frame, walk_register_frames)
WRAP(__register_frame_info, walk_register_frames)
WRAP(__register_frame_info_bases, walk_register_frames)
WRAP(__register_frame_table, register_table)
WRAP(__register_frame_info_table, register_table)
WRAP(__register_frame_info_table_bases, register_table)
WRAP(__deregister_frame, walk_deregister_frames)
WRAP(__deregister_frame_info, walk_deregister_frames)
WRAP(__deregister_frame_info_bases, walk_deregister_frames)
