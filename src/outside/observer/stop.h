/* Stops one thread with ptrace, for as long as a walk takes. Between stops nothing is traced, so
 * signals, exits and job control go their usual way. */
#ifndef OUTSIDE_OBSERVER_STOP_H
#define OUTSIDE_OBSERVER_STOP_H

#include "cpu_outside.h"
#include "outside/process.h"

struct stop {
    int32_t tid;
    int signal; /* that the thread was about to take, and must still get; or 0 */
    bool has_registers;
    bool was_going_to_sleep;  /* in a call that the stop broke off */
    uint64_t restarted_bytes; /* the size of a read that was cut short, and will begin again */
    struct cpu_tracee tracee;
};

/* Asks a thread to stop, which it does when it next leaves the kernel. Returns 0 or an errno. */
int stop_request(int32_t tid);

/* Gives a thread that has stopped, if there is one, and arranges that its system call goes on as if
 * it had not. */
bool stop_next(const struct sigwalk_process *process, bool has_seccomp, struct stop *stop);

void stop_release(const struct stop *stop);

/* Whether a thread that sleeps in this call goes back to it after a stop, with the same deadline.
 */
bool call_survives_stop(long call);

#endif
