/* Creating threads: each is sampled from its first instruction, however short its life, and has
 * an alternate stack in case its own is nearly full. */
#include "agent/agent.h"
#include "agent/host_mask.h"
#include "agent/jvm/jvm.h"
#include "agent/real.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "sampler/thread_life.h"
#include "threads/handler/sole_thread.h"
#include "writer/writer.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <threads.h>

DECLARE_REAL(pthread_create)
DECLARE_REAL(clone)
DECLARE_LAZY_REAL(thrd_create)
DECLARE_LAZY_REAL(pthread_setname_np)

static void *begin_thread(void *data)
{
    struct thread_slot *slot = data;
    void *(*routine)(void *) = slot->routine, *argument = slot->argument;
    thread_life_begin(slot);
    errno = 0;
    return routine(argument);
}

static size_t stack_size_of(const pthread_attr_t *attributes)
{
    size_t size = 0;
    pthread_attr_t defaults;
    if (attributes) {
        pthread_attr_getstacksize(attributes, &size);
    } else if (pthread_attr_init(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &size);
        pthread_attr_destroy(&defaults);
    }
    return size;
}

/* NULL if the thread is not to be followed. */
static struct thread_slot *reserve_slot(uintptr_t routine, void *argument,
                                        const pthread_attr_t *attributes)
{
    if (routine == (uintptr_t)writer_main || !agent_follows_threads())
        return NULL;
    int saved_errno = errno;
    jvm_before_thread_create(routine);
    struct thread_slot *slot = thread_life_reserve();
    errno = saved_errno;
    if (!slot)
        return NULL;
    host_mask_hand_down(slot);
    slot->routine = (void *(*)(void *))routine;
    slot->argument = argument;
    slot->stack_size = stack_size_of(attributes);
    return slot;
}

AGENT_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                void *(*routine)(void *), void *argument)
{
    struct thread_slot *slot = reserve_slot((uintptr_t)routine, argument, attributes);
    if (!slot)
        return real_pthread_create()(thread, attributes, routine, argument);
    int error = real_pthread_create()(thread, attributes, begin_thread, slot);
    if (error != 0)
        thread_life_cancel(slot);
    return error;
}

static int begin_c11_thread(void *data)
{
    struct thread_slot *slot = data;
    thrd_start_t routine = (thrd_start_t)(uintptr_t)slot->routine;
    void *argument = slot->argument;
    thread_life_begin(slot);
    errno = 0;
    return routine(argument);
}

AGENT_EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct thread_slot *slot = reserve_slot((uintptr_t)routine, argument, NULL);
    if (!slot)
        return real_thrd_create()(thread, routine, argument);
    int result = real_thrd_create()(thread, begin_c11_thread, slot);
    if (result != thrd_success)
        thread_life_cancel(slot);
    return result;
}

#ifdef __GLIBC__
/* A thread that starts with a trace's SIGTRAP blocked would die at the root. */
WRAP_AS(int, pthread_attr_setsigmask_np, (pthread_attr_t * attributes, const sigset_t *set))
{
    typedef int (*setter)(pthread_attr_t *, const sigset_t *);
    setter real = (setter)dlsym(RTLD_NEXT, "pthread_attr_setsigmask_np");
    if (!real) /* before glibc 2.32 */
        return ENOSYS;
    if (!set)
        return real(attributes, NULL);
    sigset_t copy = *set;
    set_mask(&copy, mask_of(set) & ~signals_kept_unblocked());
    return real(attributes, &copy);
}
#endif

WRAP_AS(int, pthread_setname_np, (pthread_t thread, const char *name))
{
    int error = real_pthread_setname_np()(thread, name);
    count_rename();
    return error;
}

/* libc does not count what this makes. The kernel ignores the arguments that no flag asks for. */
WRAP_AS(int, clone, (int (*routine)(void *), void *stack, int flags, void *argument, ...))
{
    va_list rest;
    va_start(rest, argument);
    pid_t *parent_tid = va_arg(rest, pid_t *);
    void *tls = va_arg(rest, void *);
    pid_t *child_tid = va_arg(rest, pid_t *);
    va_end(rest);
    if ((flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM)
        sole_thread_rule_out();
    return real_clone()(routine, stack, flags, argument, parent_tid, tls, child_tid);
}
