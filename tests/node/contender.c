/* A Node add-on that waits for a mutex as it is loaded. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

void *napi_register_module_v1(void *env, void *exports);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held;

static void *hold(void *unused)
{
    pthread_mutex_lock(&mutex);
    sem_post(&is_held);
    sleep(1);
    pthread_mutex_unlock(&mutex);
    return unused;
}

__attribute__((visibility("default"))) void *napi_register_module_v1(void *env, void *exports)
{
    (void)env;
    pthread_t thread;
    sem_init(&is_held, 0, 0);
    pthread_create(&thread, NULL, hold, NULL);
    sem_wait(&is_held);
    pthread_mutex_lock(&mutex);
    pthread_join(thread, NULL);
    return exports;
}
