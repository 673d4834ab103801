/* Works in threads that pthread_create does not start, from their first moment. */
#include "scenario.h"

#include <aio.h>
#include <fcntl.h>
#include <mqueue.h>
#include <netdb.h>
#include <semaphore.h>
#include <threads.h>

static FRAME void afterwards(void)
{
    burn(100);
}

static int c11_worker(void *argument)
{
    afterwards();
    return argument ? -7 : 0;
}

SCENARIO(c11_thread)
{
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, c11_worker, &result) == thrd_success, "no thread");
    CHECK(thrd_join(thread, &result) == thrd_success && result == -7, "it gave %d", result);
}

SCENARIO(c11_thread_outlives_main)
{
    thrd_t thread;
    CHECK(thrd_create(&thread, c11_worker, NULL) == thrd_success, "no thread");
    thrd_exit(0);
}

static sem_t done;

static void notified(union sigval value)
{
    afterwards();
    sem_post(value.sival_ptr);
}

static struct sigevent *notification(void)
{
    static struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                                    .sigev_notify_function = notified,
                                    .sigev_value.sival_ptr = &done};
    CHECK_OK(sem_init(&done, 0, 0));
    return &event;
}

SCENARIO(timer_notification)
{
    timer_t timer;
    CHECK_OK(timer_create(CLOCK_MONOTONIC, notification(), &timer));
    CHECK_OK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL));
    CHECK_OK(sem_wait(&done));
}

SCENARIO(queue_notification)
{
    char name[32];
    snprintf(name, sizeof name, "/sigwalk-test-%d", getpid());
    struct mq_attr size = {.mq_maxmsg = 1, .mq_msgsize = 1};
    mqd_t queue = mq_open(name, O_CREAT | O_EXCL | O_RDWR, 0600, &size);
    CHECK(queue >= 0, "mq_open: %s", strerror(errno));
    mq_unlink(name);
    CHECK_OK(mq_notify(queue, notification()));
    CHECK_OK(mq_send(queue, "", 1, 0));
    CHECK_OK(sem_wait(&done));
}

static struct aiocb *read_request(void)
{
    static char byte;
    static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1, .aio_lio_opcode = LIO_READ};
    request.aio_fildes = open("/dev/zero", O_RDONLY);
    request.aio_sigevent.sigev_notify = SIGEV_NONE;
    return &request;
}

SCENARIO(aio_notification)
{
    struct aiocb *request = read_request();
    request->aio_sigevent = *notification();
    for (int round = 0; round < 2; round++) {
        CHECK_OK(aio_read(request));
        CHECK_OK(sem_wait(&done));
        CHECK(aio_return(request) == 1, "nothing was read");
    }
}

SCENARIO(aio_list_notification)
{
    CHECK_OK(lio_listio(LIO_NOWAIT, (struct aiocb *[]){read_request()}, 1, notification()));
    CHECK_OK(sem_wait(&done));
}

SCENARIO(lookup_notification)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST};
    struct gaicb lookup = {.ar_name = "127.0.0.1", .ar_request = &hints};
    CHECK_OK(getaddrinfo_a(GAI_NOWAIT, (struct gaicb *[]){&lookup}, 1, notification()));
    CHECK_OK(sem_wait(&done));
}
