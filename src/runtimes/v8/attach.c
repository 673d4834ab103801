#include "runtimes/v8/handler/plugin.h"

#include <sigwalk/v8.h>

#include <pthread.h>

static int result;

static void add_plugin(void)
{
    result = sigwalk_runtime_register(&v8_runtime);
}

int sigwalk_v8_attach(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_plugin);
    return result;
}
