#include "runtimes/cpython/handler/plugin.h"

#include <sigwalk/cpython.h>
#include <stdatomic.h>

int sigwalk_cpython_attach(void)
{
    static const struct sigwalk_runtime runtime = {.size = sizeof runtime,
                                                   .name = "CPython",
                                                   .inspect = cpython_inspect,
                                                   .after_native = cpython_after_native};
    static atomic_bool has_run;
    static atomic_int result;
    if (!atomic_exchange(&has_run, true))
        result = sigwalk_runtime_register(&runtime);
    return result;
}
