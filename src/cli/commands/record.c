#include "cli/attach/attach.h"
#include "cli/finish.h"
#include "cli/launch.h"
#include "options/file_name.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

extern const struct command record_command, report_command;

static bool flag_at(size_t index, struct flag *flag)
{
    if (index > 0)
        return option_flag_at(FOR_RECORD, index - 1, flag);
    *flag = pid_flag;
    return true;
}

/* Points the options at FILE.data if they name a single report. Returns that report's path. */
static char *put_off_report(struct options *options)
{
    if (!options_report_format(options) || options->loop_ns || pattern_has(options->file, "ptn"))
        return NULL;
    char *report = capture_path(options);
    g_strlcat(options->file, ".data", sizeof options->file);
    return report;
}

static void write_report(const char *report, const struct options *options)
{
    g_autofree char *capture = g_strconcat(report, ".data", NULL);
    struct given_flag flags[] = {{"format", options_report_format(options)}, {"output", report}};
    struct invocation invocation = {flags, G_N_ELEMENTS(flags), (char *[]){capture, NULL}, 1,
                                    false};
    report_command.run(&invocation);
}

static bool finish(const char *path, const struct options *options,
                   const struct launch_result *result)
{
    if (options->delay_ns || options->duration_ns || options->loop_ns)
        return finish_capture(path);
    return finish_whole_capture(path, result->cpu_ns, result->signal != 0);
}

static int run(const struct invocation *invocation)
{
    struct options options;
    if (!options_from_flags(invocation, FOR_RECORD, &options))
        return EXIT_USAGE;
    struct options as_given = options;
    g_autofree char *report = put_off_report(&options);

    if (flag_given(invocation, "pid")) {
        int status = attach_as_invoked(invocation, &options);
        if (status == 0 && report)
            write_report(report, &as_given);
        return status;
    }

    g_autofree char *path = capture_path(&options);
    struct launch_result result = launch(invocation->operands, &options);
    if (!result.ran || result.is_explained)
        return exit_as(&result);
    if (pattern_has(options.file, "ptn") || options_report_format(&options))
        complain("wrote %s", as_given.file);
    else if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && finish(path, &options, &result) && report)
        write_report(report, &as_given);
    return exit_as(&result);
}

const struct command record_command = {
    .name = "record",
    .summary = "profile a command, or a running JVM",
    .operands = "-- COMMAND...",
    .description = "Runs COMMAND and samples it and all its children into one capture. Signals,\n"
                   "the terminal and the exit status pass through. An earlier capture is kept as\n"
                   "FILE.old. A FILE that ends in .html, .jfr, .pprof or .collapsed gets that\n"
                   "report, with the capture beside it.",
    .example = "sigwalk record -i 4ms -- xz -k big.tar",
    .flag_at = flag_at,
    .runs_program = true,
    .run = run,
};
