/* SIGEV_THREAD: libc starts these threads itself, often with every signal blocked. The host's
 * function is replaced by one that registers the thread first. Its argument stays as it is, so
 * nothing has to be freed when a timer is deleted or a request is cancelled. */
#include "agent/agent.h"
#include "agent/real.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/own_signal.h"
#include "sampler/thread_life.h"

#include <aio.h>
#include <mqueue.h>
#include <netdb.h>

typedef void (*notify_function)(union sigval value);

#define EIGHT(each, n)                                                                             \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
/* The numbers are octal. */
#define ALL(each) EIGHT(each, 00) EIGHT(each, 01) EIGHT(each, 02) EIGHT(each, 03)
enum { MAX_FUNCTIONS = 32 };

static _Atomic notify_function functions[MAX_FUNCTIONS];

__attribute__((noinline)) static void notify(union sigval value, size_t index)
{
    int saved_errno = errno;
    if (agent_follows_threads())
        thread_life_register();
    change_signal_mask(SIG_SETMASK, mask_sparing_own_signals(change_signal_mask(SIG_BLOCK, 0)));
    errno = saved_errno;
    functions[index](value);
}

#define DEFINE_STAND_IN(n)                                                                         \
    static void notify_##n(union sigval value)                                                     \
    {                                                                                              \
        notify(value, n);                                                                          \
    }
ALL(DEFINE_STAND_IN)

#define LIST_STAND_IN(n) notify_##n,
static const notify_function stand_ins[MAX_FUNCTIONS] = {ALL(LIST_STAND_IN)};

static notify_function stand_in_for(notify_function function)
{
    for (size_t i = 0; i < MAX_FUNCTIONS; i++) {
        notify_function known = NULL;
        /* A request that is submitted again has its stand-in already. */
        if (function == stand_ins[i] ||
            atomic_compare_exchange_strong(&functions[i], &known, function) || known == function)
            return stand_ins[i];
    }
    notes_add("the program has over %d SIGEV_THREAD functions; the time of the rest may be shown "
              "as [unsampled]",
              MAX_FUNCTIONS);
    return function;
}

static void follow(struct sigevent *event)
{
    if (event->sigev_notify == SIGEV_THREAD && event->sigev_notify_function && own_signals())
        event->sigev_notify_function = stand_in_for(event->sigev_notify_function);
}

static struct sigevent *followed_copy(const struct sigevent *event, struct sigevent *copy)
{
    if (!event)
        return NULL;
    *copy = *event;
    follow(copy);
    return copy;
}

/* Before glibc 2.34 these were in libraries of their own, which may be out of RTLD_NEXT's scope.
 * Before 2.36, dlsym gives a function's oldest version, which may have other arguments. */
static void *find_in(void *library, const char *name, const char *version)
{
#ifdef __GLIBC__
    void *address = version ? dlvsym(library, name, version) : NULL;
    if (address)
        return address;
#endif
    (void)version;
    return dlsym(library, name);
}

static void *find_next(const char *name, const char *version, const char *old_library)
{
    void *address = find_in(RTLD_NEXT, name, version);
    return address ? address : find_in(dlopen(old_library, RTLD_LAZY), name, version);
}

#define DECLARE_FROM_LIBRT(name, version)                                                          \
    DECLARE_REAL_FROM(name, find_next(#name, version, "librt.so.1"))

DECLARE_FROM_LIBRT(timer_create, "GLIBC_2.3.3")
AGENT_EXPORT int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    struct sigevent copy;
    return real_timer_create()(clock, followed_copy(event, &copy), timer);
}

DECLARE_FROM_LIBRT(mq_notify, NULL)
AGENT_EXPORT int mq_notify(mqd_t queue, const struct sigevent *event)
{
    struct sigevent copy;
    return real_mq_notify()(queue, followed_copy(event, &copy));
}

/* libc reads a request's notification when the request ends, so that one is changed in place. */
/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are lists. */
#define WRAP_REQUEST(name, parameters, arguments)                                                  \
    DECLARE_FROM_LIBRT(name, NULL)                                                                 \
    AGENT_EXPORT int name parameters                                                               \
    {                                                                                              \
        follow(&request->aio_sigevent);                                                            \
        return real_##name() arguments;                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define WRAP_AIO(suffix)                                                                           \
    WRAP_REQUEST(aio_read##suffix, (struct aiocb##suffix * request), (request))                    \
    WRAP_REQUEST(aio_write##suffix, (struct aiocb##suffix * request), (request))                   \
    WRAP_REQUEST(aio_fsync##suffix, (int how, struct aiocb##suffix *request), (how, request))      \
    DECLARE_FROM_LIBRT(lio_listio##suffix, "GLIBC_2.4")                                            \
    WRAP_AS(int, lio_listio##suffix,                                                               \
            (int mode, struct aiocb##suffix *const list[], int count, struct sigevent *event))     \
    {                                                                                              \
        for (int i = 0; i < count; i++)                                                            \
            if (list[i] && list[i]->aio_lio_opcode != LIO_NOP)                                     \
                follow(&list[i]->aio_sigevent);                                                    \
        struct sigevent copy;                                                                      \
        event = mode == LIO_NOWAIT ? followed_copy(event, &copy) : event;                          \
        return real_lio_listio##suffix()(mode, list, count, event);                                \
    }

WRAP_AIO()

#ifdef __GLIBC__
WRAP_AIO(64)

DECLARE_REAL_FROM(getaddrinfo_a, find_next("getaddrinfo_a", NULL, "libanl.so.1"))
AGENT_EXPORT int getaddrinfo_a(int mode, struct gaicb *list[], int count, struct sigevent *event)
{
    struct sigevent copy;
    event = mode == GAI_NOWAIT ? followed_copy(event, &copy) : event;
    return real_getaddrinfo_a()(mode, list, count, event);
}
#endif
