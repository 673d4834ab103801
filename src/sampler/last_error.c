#include "sampler/last_error.h"

#include "options/options.h"

#include <sigwalk/sampler.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A key that is made at the first error, since thread-local storage would cost every thread of
 * every host. */
static pthread_key_t key;
static atomic_bool has_key;

static void create_key(void)
{
    has_key = pthread_key_create(&key, free) == 0;
}

static char *own_buffer(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    char *buffer = has_key ? pthread_getspecific(key) : NULL;
    if (buffer || !has_key)
        return buffer;
    buffer = malloc(OPTION_ERROR_SIZE);
    if (pthread_setspecific(key, buffer) == 0)
        return buffer;
    free(buffer);
    return NULL;
}

static const char *meaning_of(int number)
{
    return number == ESRCH     ? "the sampler is not running"
           : number == EDEADLK ? "this call cannot be made from the sample callback"
                               : strerror(number);
}

int remember_error(int result, const char *text)
{
    char *buffer = result < 0 ? own_buffer() : NULL;
    if (buffer)
        snprintf(buffer, OPTION_ERROR_SIZE, "%s", text ? text : meaning_of(-result));
    return result;
}

const char *sigwalk_last_error(void)
{
    const char *text = has_key ? pthread_getspecific(key) : NULL;
    return text ? text : "";
}
