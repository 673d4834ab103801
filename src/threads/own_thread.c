#include "threads/own_thread.h"

#include "os/handler/kernel.h"
#include "os/system.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Ours needs only the kernel's frame, but a host's SA_ONSTACK handlers land here too. */
    SIGNAL_STACK_SIZE = 256 << 10,
    INSTALL_GUARD = 102, /* madvise, from Linux 6.13: a guard page that costs no extra mapping */
    THREAD_DESCRIPTOR_ROOM = 8192
};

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
    if (!slot->signal_stack && (slot->signal_stack = map_memory(SIGNAL_STACK_SIZE)))
        kernel_call(SYS_madvise, (long)slot->signal_stack, getpagesize(), INSTALL_GUARD, 0);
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
