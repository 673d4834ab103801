#include "runtimes/go/handler/plugin.h"

#include <sigwalk/go.h>

#include <pthread.h>

static int result;

static void add_plugin(void)
{
    result = sigwalk_runtime_register(&go_runtime);
}

int sigwalk_go_attach(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_plugin);
    return result;
}
