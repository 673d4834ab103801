/* pthread_create: a thread is sampled from its first instruction, however short its life, and has
 * an alternate stack in case its own is nearly full. */
#include "agent/agent.h"
#include "agent/host_mask.h"
#include "agent/jvm/jvm.h"
#include "agent/real.h"
#include "sampler/thread_life.h"
#include "writer/writer.h"

#include <errno.h>
#include <pthread.h>

DECLARE_REAL(pthread_create)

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

AGENT_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                void *(*routine)(void *), void *argument)
{
    if (routine == writer_main || !agent_follows_threads())
        return real_pthread_create()(thread, attributes, routine, argument);
    int saved_errno = errno;
    jvm_before_thread_create((uintptr_t)routine);
    struct thread_slot *slot = thread_life_reserve();
    errno = saved_errno;
    if (!slot)
        return real_pthread_create()(thread, attributes, routine, argument);

    host_mask_hand_down(slot);
    slot->routine = routine;
    slot->argument = argument;
    slot->stack_size = stack_size_of(attributes);
    int error = real_pthread_create()(thread, attributes, begin_thread, slot);
    if (error != 0)
        thread_life_cancel(slot);
    return error;
}
