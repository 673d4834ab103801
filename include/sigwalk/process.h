/* Walks of another process. Nothing is loaded into it, and none of its memory is written.
 *
 * Frames are those of any walk: sigwalk_module_get() and sigwalk_name_get() describe them. A
 * module's path is the one that the process sees, and its addresses are that process's. */
#ifndef SIGWALK_PROCESS_H
#define SIGWALK_PROCESS_H

#include <sigwalk/walk.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One program in one process. It serves one thread at a time, and only until that process calls
 * exec or ends. */
struct sigwalk_process;

/* Opens a process that the caller may trace, without tracing it. It also adds the plug-ins for
 * every runtime that sigwalk knows. Returns 0, or:
 *   -ESRCH    there is no such process, or it has ended, or it is a kernel thread
 *   -EACCES   the caller may not trace it
 *   -ENOEXEC  it is a 32-bit program
 *   -EAGAIN   it is in the middle of an exec
 *   -ENOMEM
 * Not signal-safe. */
SIGWALK_API int sigwalk_process_open(int32_t pid, struct sigwalk_process **process);

/* Walks a thread from its registers, which the caller has got by ptrace, say. The thread must not
 * run meanwhile. Set `registers->tid`, and `thread_pointer` if it is known: runtimes find their
 * frames by them. Returns 0, -EINVAL for a null or too small struct, or -ESRCH once the process has
 * called exec or ended. Not signal-safe. */
SIGWALK_API int sigwalk_process_walk(struct sigwalk_process *process,
                                     const struct sigwalk_registers *registers,
                                     struct sigwalk_stack *stack);

/* Fills `registers`, whose size the caller has set, from a thread that the calling thread traces
 * and has stopped. Returns 0, -EINVAL, or -ESRCH if it is not such a thread. */
SIGWALK_API int sigwalk_registers_from_tracee(int32_t tid, struct sigwalk_registers *registers);

/* Frees it. Modules and names stay valid. NULL is allowed. */
SIGWALK_API void sigwalk_process_close(struct sigwalk_process *process);

#ifdef __cplusplus
}
#endif

#endif
