/* usage: swap_plugin N FIRST.so SECOND.so
 * Runs the first plugin. Just as the sampler opens the process's maps for the Nth time, to learn
 * where a library came from, the second takes the first one's address. */
#include "host.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/syscall.h>

static pthread_mutex_t in_use = PTHREAD_MUTEX_INITIALIZER;
static void *plugin;
static const char *second_path;
static long opens_left;

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    if (strstr(path, "/maps") && --opens_left == 0) {
        pthread_mutex_lock(&in_use);
        dlclose(plugin);
        CHECK(dlopen(second_path, RTLD_NOW), "%s", dlerror());
        pthread_mutex_unlock(&in_use);
        puts("swapped");
    }
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4, "bad usage");
    pthread_mutex_lock(&in_use);
    second_path = argv[3];
    opens_left = strtol(argv[1], NULL, 10);
    plugin = dlopen(argv[2], RTLD_NOW);
    CHECK(plugin, "%s", dlerror());
    ((int (*)(int))dlsym(plugin, "plugin_run"))(60);
    pthread_mutex_unlock(&in_use);
    return 0;
}
