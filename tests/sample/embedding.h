#ifndef EMBEDDING_H
#define EMBEDDING_H

#include "host.h"
#include "stacks.h"

#include <sigwalk/sigwalk.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#define MS 1000000LL
#define CONFIG(...) (&(struct sigwalk_config){.size = sizeof(struct sigwalk_config), __VA_ARGS__})

static inline const char *capture(void)
{
    return text_of("%s/sigwalk.data", scratch_dir());
}

static inline struct sigwalk_counters counters(void)
{
    struct sigwalk_counters result = {.size = sizeof result};
    ASSERT_EQ(sigwalk_get_counters(&result), 0);
    return result;
}

/* A field of /proc/self/status, such as "VmRSS", in its own unit. */
static inline long status_of(const char *field)
{
    char *status = read_file("/proc/self/status", NULL);
    long value = strtol(strstr(status, field) + strlen(field) + 1, NULL, 10);
    free(status);
    return value;
}

static inline pthread_t start_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    ASSERT_EQ(pthread_create(&thread, NULL, routine, argument), 0);
    return thread;
}

#endif
