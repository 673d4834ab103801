#include "threads/own_thread.h"

#include "events/accounting.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "os/system.h"
#include "sampler/last_thread.h"
#include "threads/registry.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* Ours needs only the kernel's frame, but a host's SA_ONSTACK handlers land here too. */
    SIGNAL_STACK_SIZE = 256 << 10,
    INSTALL_GUARD = 102, /* madvise, from Linux 6.13: a guard page that costs no extra mapping */
    THREAD_DESCRIPTOR_ROOM = 8192,
    MOST_MAIN_STACK = 64 << 20
};

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static atomic_bool has_key;
static pid_t own_pid;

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

static bool has_signal_stack(void)
{
    stack_t stack = {0};
    kernel_call(SYS_sigaltstack, 0, (long)&stack, 0, 0);
    return !(stack.ss_flags & SS_DISABLE);
}

/* The slot's next thread gets the same memory, so this one must let go of it first. */
static void give_up_signal_stack(struct thread_slot *slot)
{
    stack_t none = {.ss_flags = SS_DISABLE}, before = none;
    /* That fails only while the thread runs on its alternate stack. */
    if (kernel_call(SYS_sigaltstack, (long)&none, (long)&before, 0, 0) != 0)
        slot->signal_stack = NULL;
    else if (before.ss_sp != slot->signal_stack)
        kernel_call(SYS_sigaltstack, (long)&before, 0, 0, 0);
}

static void end_thread(void *argument)
{
    struct thread_slot *slot = argument;
    /* A child made by a raw system call has its parent's slots, and perhaps a lock that is held,
     * but its timers are its own. */
    if (slot->thread.tid != current_tid())
        return;
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    uint64_t mask = registry_lock();
    bool is_main = slot->thread.tid == own_pid;
    accounting_settle_own_thread(slot);
    give_up_signal_stack(slot);
    registry_release(slot);
    registry_unlock(mask);
    last_thread_notice_end(is_main);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

static void create_key(void)
{
    own_pid = getpid();
    atomic_store(&has_key, pthread_key_create(&key, end_thread) == 0);
}

/* With the lock held. */
static int enter(struct thread_slot *slot, int32_t tid, uint64_t counted_cpu_ns)
{
    slot->thread.tid = tid;
    atomic_store(&slot->pthread, (uintptr_t)pthread_self());
    struct thread_slot *found = registry_find(slot->thread.tid);
    if (found)
        registry_release(found);
    return registry_enter(slot, SLOT_REGISTERED, counted_cpu_ns);
}

/* Asking libc would call malloc, and give each thread an arena. Both C libraries put a thread's
 * descriptor just above its stack. */
static void estimate_stack(struct walk_hints *thread, size_t stack_size)
{
    uint64_t top = (uintptr_t)pthread_self(), here = (uintptr_t)__builtin_frame_address(0);
    if (stack_size > THREAD_DESCRIPTOR_ROOM && top - here < stack_size - THREAD_DESCRIPTOR_ROOM) {
        thread->stack_low = top - (stack_size - THREAD_DESCRIPTOR_ROOM);
        thread->stack_high = top;
    }
}

void own_thread_begin(struct thread_slot *slot)
{
    pthread_once(&key_once, create_key);
    bool can_see_end = atomic_load(&has_key) && pthread_setspecific(key, slot) == 0;
    if (can_see_end) {
        estimate_stack(&slot->thread, slot->stack_size);
        install_signal_stack(slot);
    }
    int32_t tid = tid_from_libc();
    uint64_t mask = registry_lock();
    if (can_see_end)
        enter(slot, tid ? tid : current_tid(), 0);
    else
        registry_release(slot);
    registry_unlock(mask_sparing_own_signals(mask));
    last_thread_notice_start();
}

static struct walk_hints find_stack(void)
{
    struct rlimit limit;
    uint64_t top = getauxval(AT_RANDOM), here = (uintptr_t)__builtin_frame_address(0);
    /* The kernel maps nothing else within the limit below the first stack. */
    if (getrlimit(RLIMIT_STACK, &limit) == 0) {
        uint64_t size = limit.rlim_cur < MOST_MAIN_STACK ? limit.rlim_cur : MOST_MAIN_STACK;
        if (top - here < size / 2)
            return (struct walk_hints){.stack_low = top - size / 2, .stack_high = top};
    }
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (current_tid() != getpid() && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    return (struct walk_hints){.stack_low = (uintptr_t)low, .stack_high = (uintptr_t)low + size};
}

int own_thread_register(void)
{
    pthread_once(&key_once, create_key);
    if (own_thread_slot())
        return 0;
    if (!atomic_load(&has_key))
        return -EAGAIN;
    struct walk_hints stack = find_stack();

    struct thread_slot *slot = registry_reserve();
    uint64_t mask = registry_lock();
    int result = -EAGAIN;
    if (slot) {
        slot->thread = stack;
        if (!has_signal_stack())
            install_signal_stack(slot);
        result = enter(slot, current_tid(), read_clock(CLOCK_THREAD_CPUTIME_ID));
    }
    registry_unlock(mask);
    /* This may call malloc, which must not happen under the lock. */
    if (slot)
        pthread_setspecific(key, slot);
    last_thread_notice_start();
    return result;
}

void own_thread_after_fork(void)
{
    struct thread_slot *slot = own_thread_slot();
    own_pid = getpid();
    registry_after_fork(slot);
    label_sets_keep_only((uintptr_t)pthread_self());
    if (slot) {
        uint64_t mask = registry_lock();
        enter(slot, current_tid(), 0);
        registry_unlock(mask);
    }
}
