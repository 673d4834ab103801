#include "agent/agent.h"

#include "agent/hooks/hooks.h"
#include "os/notes.h"
#include "sampler/collected.h"
#include "sampler/sampler.h"

#include <sigwalk/cpython.h>
#include <sigwalk/go.h>
#include <sigwalk/v8.h>

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* This library's code lies between its header and any of its variables. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

AGENT_EXPORT extern const char sigwalk_agent_version[];
const char sigwalk_agent_version[] = SIGWALK_VERSION;

static bool is_quiet;

/* A library that a JVM has opened is not in the program's own scope. */
bool agent_is_preloaded(void)
{
    static _Atomic int answer = -1;
    if (answer < 0) {
        void *program = dlopen(NULL, RTLD_LAZY);
        answer = program && dlsym(program, "sigwalk_agent_version");
        dlerror();
    }
    return answer;
}

/* AddressSanitizer refuses to start unless it is the first library, which it need not be here. */
AGENT_EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

void agent_complain(const char *text)
{
    char line[NOTE_SIZE + 16];
    int length = snprintf(line, sizeof line, "sigwalk: %.*s\n", NOTE_SIZE, text);
    if (write(STDERR_FILENO, line, (size_t)length) < 0)
        return;
}

bool agent_tell_collector(const struct options *options, const char *text)
{
    if (!options->collector[0] || sampler_is_running() || !collected_connect(options->collector))
        return false;
    arena_report_problem(collected_arena(), text);
    arena_disconnect(collected_arena());
    return true;
}

/* In the writer's private table, descriptor 2 is not the host's stderr. */
static void show_note(const char *text)
{
    if (!is_quiet && !sampler_caller_is_writer())
        agent_complain(text);
}

void agent_warn(const char *format, ...)
{
    char text[NOTE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    notes_set_listener(show_note);
    sampler_note(text);
}

/* The command is installed in ../bin, seen from this library. */
static const char *find_command(void)
{
    static char command[PATH_MAX + sizeof "/../bin/sigwalk"];
    Dl_info library;
    if (!dladdr(sigwalk_agent_version, &library) || !realpath(library.dli_fname, command))
        return NULL;
    memcpy(strrchr(command, '/'), "/../bin/sigwalk", sizeof "/../bin/sigwalk");
    return access(command, X_OK) == 0 ? command : NULL;
}

int agent_start(const struct options *options, char error[OPTION_ERROR_SIZE])
{
    struct recording_setup setup = {.options = *options,
                                    .private_descriptors = true,
                                    .counts_start_up = agent_is_starting(),
                                    .sees_thread_starts = agent_is_starting(),
                                    .hidden = {(uintptr_t)__ehdr_start, (uintptr_t)&is_quiet}};
    /* With no writer thread, nothing has closed a recording that its collector has left. */
    if (sampler_is_running() && collected_has_stopped())
        sigwalk_stop();
    if (sampler_is_running())
        return option_error(error, "a recording is already running in this process"), -EALREADY;
    if (options->collector[0] && !collected_connect(options->collector))
        return option_error(error, "cannot reach the sigwalk command"), -ENOTCONN;
    const char *format = options_report_format(options);
    if (format && !(setup.converter = find_command()))
        return option_error(
                   error, "writing %s needs the sigwalk command, at ../bin/sigwalk from the agent",
                   format),
               -ENOENT;
    is_quiet = options->append;
    if (!options->noruntimes) {
        sigwalk_go_attach();
        sigwalk_cpython_attach();
        sigwalk_v8_attach();
    }
    notes_set_listener(show_note);
    int result = sampler_start(&setup, error);
    if (result == 0)
        hooks_install(options);
    return result;
}
