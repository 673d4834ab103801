/* The description of another process that the walker needs, made from /proc. */
#ifndef OUTSIDE_PROCESS_H
#define OUTSIDE_PROCESS_H

#include "outside/maps.h"
#include "outside/pages.h"
#include "walk/walker.h"

#include <sigwalk/process.h>

struct sigwalk_process {
    struct walk_process description;
    int32_t pid;
    int folder; /* /proc/PID */
    /* That of a thread. Once the first thread has ended, only the others' have `maps` and `exe`. */
    int thread_folder;
    bool has_other_pid_namespace;

    char *auxv;
    size_t auxv_size;

    struct maps maps;
    uint64_t maps_round, maps_ns, maps_cost_ns; /* of the last reading */
    bool has_new_maps;                          /* since modules were last inspected */
    struct pages pages;
};

/* For a process with `pages.fd`, `maps` and `auxv` in place. */
void process_describe(struct sigwalk_process *process);

/* Opens a file such as "exe" in the folder of any thread that is alive, or returns -1. */
int process_open_file(struct sigwalk_process *process, const char *name, int flags);

/* An entry of its auxiliary vector, or 0. */
uint64_t process_auxiliary(const struct sigwalk_process *process, uint64_t type);

/* Whether it still runs the same program. `is_thorough` also notices the exec of a vfork child. */
bool process_is_unchanged(struct sigwalk_process *process, bool is_thorough);

/* The range that holds an address, by maps that are read again if they may be out of date. */
const struct mapped_range *process_find_range(struct sigwalk_process *process, uint64_t address);

/* Lets the plug-ins look at any new modules. That is slow, so it is best done between walks. */
void process_inspect(struct sigwalk_process *process);

/* What a thread's process calls it, which differs in a container. */
int32_t process_own_tid(const struct sigwalk_process *process, int32_t tid);

/* `registers->tid` is the process's own. `stand_in`, which may be NULL, serves the stack and the
 * runtimes' data. */
void process_walk(struct sigwalk_process *process, const struct sigwalk_registers *registers,
                  const struct sigwalk_reader *stand_in, char *thread_name,
                  struct sigwalk_stack *stack);

struct cpu_registers;
struct sigwalk_registers registers_for_walk(const struct cpu_registers *registers);

#endif
