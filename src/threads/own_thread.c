#include "threads/own_thread.h"

#include "os/guarded_stack.h"
#include "os/handler/kernel.h"
#include "threads/handler/signal_stack.h"

#include <pthread.h>

enum { THREAD_DESCRIPTOR_ROOM = 8192 };

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static atomic_bool has_key;
static _Atomic(void (*)(void *)) destructor;

static void create_key(void)
{
    atomic_store(&has_key, pthread_key_create(&key, atomic_load(&destructor)) == 0);
}

bool own_thread_watch_ends(void (*on_end)(void *slot))
{
    if (!atomic_load(&has_key)) {
        atomic_store(&destructor, on_end);
        pthread_once(&key_once, create_key);
    }
    return atomic_load(&has_key);
}

bool own_thread_bind(struct thread_slot *slot)
{
    return pthread_setspecific(key, slot) == 0;
}

struct thread_slot *own_thread_slot(void)
{
    return atomic_load(&has_key) ? pthread_getspecific(key) : NULL;
}

void install_signal_stack(struct thread_slot *slot)
{
    if (!slot->signal_stack && (slot->signal_stack = map_guarded_stack(SIGNAL_STACK_MAPPING)))
        *(struct signal_stack_owner *)((char *)slot->signal_stack + SIGNAL_STACK_SIZE) =
            (struct signal_stack_owner){slot->signal_stack, slot};
    stack_t stack = {.ss_sp = slot->signal_stack, .ss_size = SIGNAL_STACK_SIZE};
    if (stack.ss_sp)
        kernel_call(SYS_sigaltstack, (long)&stack, 0, 0, 0);
}

bool has_signal_stack(void)
{
    stack_t stack = {0};
    kernel_call(SYS_sigaltstack, 0, (long)&stack, 0, 0);
    return !(stack.ss_flags & SS_DISABLE);
}

/* The slot's next thread gets the same memory, so this one must let go of it first. */
void remove_signal_stack(struct thread_slot *slot)
{
    stack_t none = {.ss_flags = SS_DISABLE}, before = none;
    /* That fails only while the thread runs on its alternate stack. */
    if (kernel_call(SYS_sigaltstack, (long)&none, (long)&before, 0, 0) != 0)
        slot->signal_stack = NULL;
    else if (before.ss_sp != slot->signal_stack)
        kernel_call(SYS_sigaltstack, (long)&before, 0, 0, 0);
    else if (slot->hidden_stack.ss_size)
        kernel_call(SYS_sigaltstack, (long)&slot->hidden_stack, 0, 0, 0);
}

/* Asking libc would call malloc, and give each thread an arena. Both C libraries put a thread's
 * descriptor just above its stack. */
void estimate_own_stack(struct thread_slot *slot)
{
    uint64_t top = (uintptr_t)pthread_self(), here = (uintptr_t)__builtin_frame_address(0);
    size_t size = slot->stack_size;
    if (size > THREAD_DESCRIPTOR_ROOM && top - here < size - THREAD_DESCRIPTOR_ROOM) {
        slot->thread.stack_low = top - (size - THREAD_DESCRIPTOR_ROOM);
        slot->thread.stack_high = top;
    }
}
