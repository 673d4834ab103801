#include "events/source.h"

#include "events/perf_event.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/own_signal.h"
#include "os/system.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* struct sigevent as the kernel has it: the C libraries name its thread id differently. */
struct thread_notification {
    uint64_t value;
    int signo, notify, tid;
    int padding[11];
};

enum { NOTIFY_THREAD = 4 };

static const struct event_type *event;
static atomic_int signal_number;

static void note_if_below_tick(uint64_t interval_ns)
{
    struct timespec tick;
    if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 &&
        interval_ns + interval_ns / 100 < nanoseconds_of(tick))
        notes_add("this kernel checks CPU timers every %u ms, so samples come no faster; weights "
                  "are still right. For a shorter interval use the event task-clock",
                  (unsigned)((nanoseconds_of(tick) + NS_PER_MS / 2) / NS_PER_MS));
}

int source_prepare(const struct options *options, char error[OPTION_ERROR_SIZE])
{
    event = event_type_named(options->event);
    int signo = (int)options->signal;
    if (event->source == SOURCE_TIMER)
        note_if_below_tick(options->interval_ns);
    if (event->source == SOURCE_PERF) {
        int result = perf_prepare(event, options->period + options->interval_ns, error);
        if (result != 0)
            return result;
        signo = SIGTRAP;
    }
    signo = own_signal_take(signo);
    if (signo < 0) {
        option_error(error, "no signal is free for sampling; name one with the option signal");
        return signo;
    }
    atomic_store(&signal_number, signo);
    return 0;
}

const struct event_type *source_event(void)
{
    return event;
}

int source_signal(void)
{
    return atomic_load(&signal_number);
}

static int start_timer(struct thread_slot *slot)
{
    int32_t tid = slot->thread.tid;
    struct thread_notification notification = {
        .value = slot_cookie(slot), .signo = source_signal(), .notify = NOTIFY_THREAD, .tid = tid};
    long result = kernel_call(SYS_timer_create, thread_clock(tid), (long)&notification,
                              (long)&slot->timer, 0);
    if (result != 0)
        return (int)result;
    /* A random start gives a thread shorter than the interval its fair chance of a sample. */
    struct itimerspec times = {.it_interval = timespec_of(sampling.interval_ns),
                               .it_value = timespec_of(1 + random_number() % sampling.interval_ns)};
    kernel_call(SYS_timer_settime, slot->timer, 0, (long)&times, 0);
    return 0;
}

int source_arm(struct thread_slot *slot)
{
    int result = 0;
    if (event->source == SOURCE_TIMER)
        result = start_timer(slot);
    else if (event->source == SOURCE_PERF)
        result = perf_attach(slot);
    slot->is_armed = result == 0;
    return result;
}

void source_disarm(struct thread_slot *slot)
{
    if (slot->is_armed && event->source == SOURCE_TIMER)
        kernel_call(SYS_timer_delete, slot->timer, 0, 0, 0);
    else if (slot->is_armed && event->source == SOURCE_PERF)
        perf_detach(slot);
    slot->is_armed = false;
}

void source_signal_thread(struct thread_slot *slot)
{
    /* Real-time signals queue up, so a thread gets no more until it has taken the last. */
    if (!slot->is_armed || atomic_load(&slot->is_signalled))
        return;
    uint64_t cpu_ns = read_clock(thread_clock(slot->thread.tid));
    /* Taking a signal costs CPU time too: that alone must not earn a sleeper the next one. */
    if (cpu_ns < slot->last_signalled_ns + sampling.interval_ns / 2)
        return;
    slot->last_signalled_ns = cpu_ns;

    siginfo_t info = {.si_signo = source_signal(), .si_code = SI_QUEUE};
    uint64_t cookie = slot_cookie(slot);
    memcpy(&info.si_value, &cookie, sizeof cookie);
    atomic_store(&slot->is_signalled, true);
    if (kernel_call(SYS_rt_tgsigqueueinfo, getpid(), slot->thread.tid, info.si_signo, (long)&info))
        atomic_store(&slot->is_signalled, false);
}
