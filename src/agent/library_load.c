/* A library that was unpacked a moment ago may be deleted as soon as dlopen returns, long before a
 * sample meets it. dlopen cannot be wrapped, but glibc's _init, which is linked into each library,
 * calls gprof's hook if anything defines it. */
#include "agent/agent.h"
#include "os/handler/kernel.h"
#include "sampler/collected.h"
#include "sampler/sampler.h"
#include "walk/walker.h"
#include "writer/saved_symbols.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>

enum { YOUNG_SECONDS = 60 };

static bool may_not_last(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (status.st_nlink == 0 || nanoseconds_of(status.st_ctim) + YOUNG_SECONDS * NS_PER_SECOND >
                                        read_clock(CLOCK_REALTIME));
}

static void keep_names(uint64_t address)
{
    struct sigwalk_frame frame;
    walk_native_frame(address, &frame);
    const struct sigwalk_module *module = sigwalk_module_get(frame.module);
    if (!module || !module->loader_name[0] || !may_not_last(module->path))
        return;
    if (is_collected())
        collected_show_module(frame.module);
    else
        symbols_save(frame.module, module->path);
}

AGENT_EXPORT void __gmon_start__(void);
void __gmon_start__(void)
{
    /* Libraries that came with the program are initialised before the sampler starts. */
    if (!sampler_is_running())
        return;
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    keep_names((uintptr_t)__builtin_return_address(0));
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}
