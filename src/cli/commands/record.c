#include "cli/attach/attach.h"
#include "cli/launch.h"
#include "cli/push/courier.h"
#include "options/event_list.h"

#include <string.h>

extern const struct command record_command;

static bool flag_at(size_t index, struct flag *flag)
{
    static const struct flag last[] = {SPOOL_FLAGS};
    size_t before = 1;
    while (option_at(FOR_RECORD, before - 1))
        before++;
    if (index > 0 && index < before)
        return option_flag_at(FOR_RECORD, index - 1, flag);
    if (index >= before + G_N_ELEMENTS(last))
        return false;
    *flag = index == 0 ? pid_flag : last[index - before];
    return true;
}

/* As a string's `interval=N` does in async-profiler, --period N alone is an interval in ns. */
static bool has_idle_flag(const struct invocation *invocation, const struct options *options)
{
    const char *rest = options->event;
    const struct event_type *event = event_list_next(&rest);
    if (flag_given(invocation, "period") && flag_given(invocation, "interval") && event && !*rest &&
        !event->default_period)
        complain("--period is for events that count, and %s takes --interval", event->name);
    else if (flag_given(invocation, "signal") && event && event->trigger == TRIGGER_PERF)
        complain("--signal does nothing for %s: perf events always send SIGTRAP", event->name);
    else if (options->loop_ns && strcmp(options->file, "-") == 0)
        complain("--loop needs files to write: name them as in -o app-%%t.data");
    else
        return false;
    return true;
}

static int run(const struct invocation *invocation)
{
    struct options options;
    static struct courier courier;
    if (!options_from_flags(invocation, FOR_RECORD, &options) ||
        has_idle_flag(invocation, &options) || !courier_start(&courier, invocation, &options))
        return EXIT_USAGE;
    struct launch_result result = {0};
    if (flag_given(invocation, "pid"))
        result.exit_status = attach_as_invoked(invocation, &options);
    else
        result = launch_and_collect(invocation->operands, &options);
    courier_finish(&courier, result.goes_on);
    return exit_as(&result);
}

const struct command record_command = {
    .name = "record",
    .summary = "profile a command, or a running process",
    .operands = "-- COMMAND...",
    .description = "Runs COMMAND and samples it and all its children into one capture. Signals,\n"
                   "the terminal and the exit status pass through. An earlier capture is kept as\n"
                   "FILE.old. A FILE with a suffix that `report -o` knows, such as .html or .jfr,\n"
                   "gets that report, with the capture beside it. With -o -, the capture goes to\n"
                   "standard output, and the command's own output to standard error.",
    .example = "sigwalk record -i 4ms -- xz -k big.tar",
    .flag_at = flag_at,
    .runs_program = true,
    .run = run,
};
