/* Waits for locks of each kind, and times the waits itself. */
#include "known.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER, *unnamed;
static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t is_held, is_done;

enum { ROUNDS = 10, HOLD_US = 20000 };

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#define CONTENDS(name, hold, take, unlock)                                                         \
    static void *hold_for_##name(void *unused)                                                     \
    {                                                                                              \
        for (int i = 0; i < ROUNDS; i++) {                                                         \
            hold;                                                                                  \
            sem_post(&is_held);                                                                    \
            usleep(HOLD_US);                                                                       \
            unlock;                                                                                \
            sem_wait(&is_done);                                                                    \
        }                                                                                          \
        return unused;                                                                             \
    }                                                                                              \
    SITE void name(void)                                                                           \
    {                                                                                              \
        pthread_t holder;                                                                          \
        uint64_t waited_ns = 0;                                                                    \
        pthread_create(&holder, NULL, hold_for_##name, NULL);                                      \
        for (int i = 0; i < ROUNDS; i++) {                                                         \
            sem_wait(&is_held);                                                                    \
            uint64_t start_ns = now_ns();                                                          \
            errno = EDOM;                                                                          \
            CHECK((take) == 0 && errno == EDOM);                                                   \
            waited_ns += now_ns() - start_ns;                                                      \
            unlock;                                                                                \
            sem_post(&is_done);                                                                    \
        }                                                                                          \
        pthread_join(holder, NULL);                                                                \
        expect("nativelock", __func__, waited_ns);                                                 \
    }

static const struct timespec far_off = {.tv_sec = 1L << 32};

CONTENDS(for_mutex, pthread_mutex_lock(&ledger_lock), pthread_mutex_lock(&ledger_lock),
         pthread_mutex_unlock(&ledger_lock))
CONTENDS(with_deadline, pthread_mutex_lock(unnamed), pthread_mutex_timedlock(unnamed, &far_off),
         pthread_mutex_unlock(unnamed))
CONTENDS(to_read, pthread_rwlock_wrlock(&index_lock), pthread_rwlock_rdlock(&index_lock),
         pthread_rwlock_unlock(&index_lock))
CONTENDS(to_write, pthread_rwlock_rdlock(&index_lock), pthread_rwlock_wrlock(&index_lock),
         pthread_rwlock_unlock(&index_lock))

SITE void never_waits(void)
{
    for (int i = 0; i < 1000000; i++) {
        pthread_mutex_lock(&ledger_lock);
        pthread_mutex_unlock(&ledger_lock);
    }
    expect("nativelock", __func__, 0);
}

static void *die_holding(void *lock)
{
    pthread_mutex_lock(lock);
    return NULL;
}

static void results_are_libcs_own(void)
{
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&lock, &kind);
    pthread_create(&thread, NULL, die_holding, &lock);
    pthread_join(thread, NULL);
    CHECK(pthread_mutex_lock(&lock) == EOWNERDEAD && pthread_mutex_consistent(&lock) == 0);
    CHECK(pthread_mutex_lock(&lock) == EDEADLK && pthread_mutex_unlock(&lock) == 0);
    CHECK(pthread_mutex_lock(unnamed) == 0);
    CHECK(pthread_mutex_timedlock(unnamed, &(struct timespec){0}) == ETIMEDOUT);
}

int main(void)
{
    unnamed = malloc(sizeof(pthread_mutex_t));
    pthread_mutex_init(unnamed, NULL);
    sem_init(&is_held, 0, 0);
    sem_init(&is_done, 0, 0);
    for_mutex(), with_deadline(), to_read(), to_write(), never_waits();
    results_are_libcs_own();
    return 0;
}
