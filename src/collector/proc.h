/* What /proc shows of a process that is being recorded. */
#ifndef COLLECTOR_PROC_H
#define COLLECTOR_PROC_H

#include "collector/arena.h"

#include <glib.h>

/* The whole of /proc/PID/NAME, which the caller frees, or NULL. */
G_GNUC_PRINTF(2, 3) char *read_proc(pid_t pid, const char *name_format, ...);

/* The value of a line of a `status` file, such as "S (sleeping)", or "". */
const char *status_value(const char *status, const char *name);

/* 0 if it has none, or has gone. */
pid_t parent_of(pid_t pid);

bool is_descendant_of(pid_t pid, pid_t ancestor);

struct mapped_file {
    char *path; /* which the caller frees, with the kernel's " (deleted)" if it has gone */
    uint64_t start, end, inode;
};

/* The first file that is mapped within a range. Its path is NULL if there is none, or the maps
 * cannot be read. */
struct mapped_file find_mapped_file(pid_t pid, uint64_t start, uint64_t end);

/* Our pid for the process that has this channel mapped, and that knows itself as `own_pid`; or 0.
 */
pid_t find_channel_owner(const struct arena *arena, uint32_t index, pid_t own_pid);

/* A process may give any pid as its own, so this is asked before one is signalled. */
bool is_seen_to_own_channel(pid_t pid, const struct arena *arena, uint32_t index);

/* False if the process has ended, or is known to have run another program since. */
bool still_owns_channel(pid_t pid, const struct arena *arena, uint32_t index);

/* A process's CPU clock. False once it has ended and been waited for. */
bool read_process_clock(pid_t pid, uint64_t *cpu_ns);

#endif
