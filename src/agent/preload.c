/* Start-up under LD_PRELOAD. */
#include "agent/agent.h"
#include "agent/give_way.h"
#include "agent/host_mask.h"
#include "agent/jvm/jvm.h"
#include "agent/real.h"
#include "events/handler/collector_link.h"
#include "fuzz/fuzz.h"
#include "options/file_name.h"
#include "os/handler/kernel.h"
#include "os/own_signal.h"
#include "sampler/collected.h"
#include "threads/handler/slot.h"
#include "threads/handler/sole_thread.h"
#include "threads/thread_scan.h"
#include "trace/java/java_trace.h"
#include "trace/native/native_trace.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define VARIABLE OPTIONS_VARIABLE

/* Shells define their own, which do not work before main. */
DECLARE_REAL(putenv)

extern void __tsan_init(void) __attribute__((weak, visibility("default")));

static bool is_starting, is_off;
static pid_t own_pid;
static struct options options;
static char options_entry[sizeof VARIABLE + OPTIONS_STRING_SIZE];

const char *agent_options_entry(void)
{
    return options_entry[0] ? options_entry : NULL;
}

bool agent_is_starting(void)
{
    return is_starting;
}

bool agent_follows_threads(void)
{
    return !is_off;
}

bool agent_is_vfork_child(void)
{
    return own_pid != 0 && own_pid != getpid();
}

static void remember_pid(void)
{
    own_pid = getpid();
}

static const char *find_options(void)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, VARIABLE "=", sizeof VARIABLE) == 0)
            return *entry + sizeof VARIABLE;
    return "";
}

/* Children must add to the same file, wherever they run. */
static void tell_children(void)
{
    struct options theirs = options;
    theirs.append = true;
    theirs.owner = (uint64_t)getpid();
    options_format(&theirs, stpcpy(options_entry, VARIABLE "="));
    real_putenv()(options_entry);
}

static bool read_options(char error[OPTION_ERROR_SIZE])
{
    const char *text = find_options();
    options_init(&options);
    if (!options_parse(&options, text, error) || !options_check(&options, error))
        return false;
    /* A copy, since the host may overwrite its environment. */
    if (options.append)
        snprintf(options_entry, sizeof options_entry, VARIABLE "=%s", text);
    if (!options.since_ns)
        options.since_ns = read_clock(CLOCK_MONOTONIC);
    return pattern_make_absolute(options.file) ||
           option_error(error, "the capture's path is too long");
}

static bool has_expired(void)
{
    return options.duration_ns &&
           read_clock(CLOCK_MONOTONIC) >= options.since_ns + options.delay_ns + options.duration_ns;
}

/* A process that cannot reach its collector says nothing: that knows of it, if it is still there.
 */
static bool join_collector(void)
{
    const char *program = (const char *)getauxval(AT_EXECFN);
    if (!collected_connect(options.collector))
        return false;
    arena_arrive(collected_arena(), program ? program : "");
    return !collector_has_stopped(collected_arena()->arena);
}

static int start_unseen_by_debugger(char error[OPTION_ERROR_SIZE])
{
    if (!options.append || !is_traced_by_host())
        return agent_start(&options, error);
    uint64_t mask = block_signals();
    int result = agent_start(&options, error);
    give_way_to_debugger(true);
    change_signal_mask(SIG_SETMASK, mask);
    return result;
}

static bool start(char error[OPTION_ERROR_SIZE])
{
    if (!read_options(error))
        return false;
    if (options.collector[0] && !join_collector()) {
        is_off = true;
        return true;
    }
    /* It holds signals back until a call that it intercepts, and sees the writer as a race. */
    if (__tsan_init)
        return option_error(error, "ThreadSanitizer delays signals, so stacks would be wrong");
    if (options.root[0] == '/') {
        is_off = true;
        int result = native_trace_start(&options);
        return result == 0 || option_error(error, "cannot trace the root: %s", strerror(-result));
    }
    if (options.root[0]) {
        is_off = !java_trace_wanted(&options);
        if (!is_off)
            jvm_trace_when_ready(&options);
        return true;
    }
    if (options.stop || has_expired()) {
        is_off = true;
        return true;
    }
    const char *fuzz_error = options.fuzz[0] ? fuzz_start(&options) : NULL;
    if (fuzz_error)
        agent_warn("%s", fuzz_error);
    int result = start_unseen_by_debugger(error);
    if (result != 0) {
        is_off = true;
        return result == -ECONNREFUSED; /* which the collector has counted */
    }
    if (!options.append)
        tell_children();
    host_mask_adopt();
    return true;
}

static void run_unprofiled(const char *error)
{
    char message[OPTION_ERROR_SIZE + 64];
    is_off = true;
    snprintf(message, sizeof message, "%s; running unprofiled", error);
    if (agent_tell_collector(&options, message))
        return;
    agent_complain(message);
    /* Its children would each say the same. */
    real_putenv()(VARIABLE "=stop");
}

__attribute__((constructor)) static void start_if_preloaded(void)
{
    int saved_errno = errno;
    char error[OPTION_ERROR_SIZE];
    /* With LD_PRELOAD exported, `sigwalk report` must not replace the capture it is to read. */
    if (!agent_is_preloaded() || strcmp(program_invocation_short_name, "sigwalk") == 0) {
        is_off = true;
    } else {
        count_rename();
        sole_thread_watch(find_libc_thread_count());
        remember_pid();
        pthread_atfork(NULL, NULL, remember_pid);
        is_starting = true;
        bool has_started = start(error);
        arena_settle_in(collected_arena());
        if (!has_started)
            run_unprofiled(error);
        is_starting = false;
    }
    errno = saved_errno;
}
