/* A libjvm.so that is not HotSpot, and (with LAUNCHER) a program that runs it. */
#include <pthread.h>
#include <time.h>

void run_vm(void);

#ifdef LAUNCHER
int main(void)
{
    run_vm();
}
#else
static void *interpret(void *unused)
{
    for (struct timespec used = {0}; used.tv_sec == 0 && used.tv_nsec < 100000000;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return unused;
}

void run_vm(void)
{
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, interpret, NULL);
        pthread_join(thread, NULL);
    }
}
#endif
