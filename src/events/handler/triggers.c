#include "events/handler/triggers.h"

#include "cpu_outside.h"
#include "os/handler/clock.h"
#include "os/handler/hash.h"
#include "os/handler/kernel.h"
#include "os/perf_abi.h"

#include <sys/mman.h>

/* struct sigevent as the kernel has it: the C libraries name its thread id differently. */
struct thread_notification {
    uint64_t value;
    int signo, notify, tid;
    int padding[11];
};

enum { NOTIFY_THREAD = 4 };

int timer_arm(const struct source *source, struct thread_slot *slot)
{
    int32_t tid = slot->thread.tid;
    int timer = 0;
    struct thread_notification notification = {.value = signal_cookie(slot, source->index),
                                               .signo = source->signal,
                                               .notify = NOTIFY_THREAD,
                                               .tid = tid};
    long result =
        kernel_call(SYS_timer_create, thread_clock(tid), (long)&notification, (long)&timer, 0);
    if (result != 0)
        return (int)result;
    atomic_store(&state_of(source, slot)->handle, (uintptr_t)timer);
    /* A random start gives a thread shorter than the interval its fair chance of a sample. */
    uint64_t chance = hash_step(hash_step(hash_step(0, read_time()), (uint32_t)tid), 0);
    struct itimerspec times = {.it_interval = timespec_of(source->period),
                               .it_value = timespec_of(1 + chance % source->period)};
    kernel_call(SYS_timer_settime, timer, 0, (long)&times, 0);
    return 0;
}

void timer_disarm(const struct source *source, struct thread_slot *slot)
{
    kernel_call(SYS_timer_delete, (long)atomic_exchange(&state_of(source, slot)->handle, 0), 0, 0,
                0);
}

void timer_silence(const struct source *source, struct thread_slot *slot)
{
    kernel_call(SYS_timer_settime, (long)atomic_load(&state_of(source, slot)->handle), 0,
                (long)&(struct itimerspec){0}, 0);
}

int perf_open(const struct source *source, int32_t tid, uint64_t cookie, uint64_t more_flags)
{
    struct perf_attributes attributes = {.type = source->event->perf_type,
                                         .size = sizeof attributes,
                                         .config = source->event->perf_config,
                                         .sample_period = source->period,
                                         .flags = source->perf_flags | more_flags,
                                         .signal_data = cookie};
    if (source->kernel_module) {
        attributes.sample_type = PERF_SAMPLE_CHAIN | PERF_SAMPLE_REGISTERS;
        attributes.flags |= PERF_EXCLUDE_USER_CHAIN;
        attributes.register_mask = cpu_perf_register_mask();
    }
    return (int)cpu_syscall(SYS_perf_event_open, (long)&attributes, tid, -1, -1, PERF_CLOSE_ON_EXEC,
                            0);
}

int perf_arm(const struct source *source, struct thread_slot *slot)
{
    int fd = perf_open(source, slot->thread.tid, signal_cookie(slot, source->index), 0);
    if (fd < 0)
        return fd;
    /* The mapping keeps the event alive, so that it takes up none of the host's descriptors.
     * Read-only, it wraps round for ever. */
    int access = source->kernel_module ? PROT_READ | PROT_WRITE : PROT_READ;
    long ring = cpu_syscall(SYS_mmap, 0, (long)source->perf_ring_size, access, MAP_SHARED, fd, 0);
    kernel_call(SYS_close, fd, 0, 0, 0);
    if (ring < 0)
        return (int)ring;
    atomic_store(&state_of(source, slot)->handle, (uintptr_t)ring);
    return 0;
}

void perf_disarm(const struct source *source, struct thread_slot *slot)
{
    long ring = (long)atomic_exchange(&state_of(source, slot)->handle, 0);
    /* A handler that could not be waited for, as under a debugger, may yet read the ring. Empty
     * pages in its place end the event too. */
    if (atomic_load(&slot->in_handler))
        cpu_syscall(SYS_mmap, ring, (long)source->perf_ring_size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    else
        kernel_call(SYS_munmap, ring, (long)source->perf_ring_size, 0, 0);
}
