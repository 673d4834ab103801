#include "cli/launch.h"
#include "fuzz/tally.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

#define DEFAULT_CASE "sigwalk.case"

enum { DEFAULT_MUTATIONS = 1000, EXIT_FOUND = 1, EXIT_NOT_FUZZED = 2, EXIT_HOST_FAILED = 3 };

static bool fuzz_flag_at(size_t index, struct flag *flag)
{
    static const struct flag own[] = {
        {"output", 'o', "FILE", "where to save a failing case (default: " DEFAULT_CASE ")"},
        {"replay", 0, "FILE", "run a saved case again"},
    };
    if (index >= G_N_ELEMENTS(own))
        return option_flag_at(FOR_FUZZ, index - G_N_ELEMENTS(own), flag);
    *flag = own[index];
    return true;
}

/* Runs the command with the tally in a folder of its own, and reads the tally back. */
static struct launch_result launch_with_tally(char **command, struct options *options,
                                              struct tally *tally)
{
    struct launch_result result = {.exit_status = EXIT_NOT_FUZZED};
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("sigwalk-fuzz-XXXXXX", &error);
    g_autofree char *path = g_build_filename(folder, TALLY_FILE, NULL), *contents = NULL;
    size_t size = 0;
    if (folder && g_file_set_contents(path, (const char *)tally, sizeof *tally, &error)) {
        g_strlcpy(options->fuzz, folder, sizeof options->fuzz);
        g_strlcpy(options->file, "/dev/null", sizeof options->file);
        /* A plug-in keeps addresses of its own, so its cases replay only if the host's layout
         * repeats. A replay with no host needs those addresses free. */
        unsigned long persona =
            (unsigned long)personality(0xffffffff) & ~(unsigned long)ADDR_NO_RANDOMIZE;
        personality(persona | (tally->mode == FUZZ_REPLAY_ALONE ? 0 : ADDR_NO_RANDOMIZE));
        result = launch(command, options);
        g_file_get_contents(path, &contents, &size, &error);
        unlink(path);
        rmdir(folder);
    }
    if (size == sizeof *tally)
        memcpy(tally, contents, size);
    if (error)
        complain("%s", error->message);
    result.ran &= !error;
    return result;
}

static uint64_t count_walks(const struct tally *tally)
{
    uint64_t walks = 0;
    for (size_t i = 0; i < STOP_REASON_COUNT; i++)
        walks += tally->stops[i];
    return walks;
}

static void print_stops(const struct tally *tally)
{
    double walks = (double)count_walks(tally);
    for (unsigned stop = 0; stop < STOP_REASON_COUNT; stop++)
        if (tally->stops[stop])
            fprintf(stderr, "  %12" PRIu64 " %6.2f%%  %s\n", tally->stops[stop],
                    100 * (double)tally->stops[stop] / walks, sigwalk_stop_name(stop));
}

static void print_verdict(const char *subject, const struct tally *tally)
{
    if (tally->verdict == VERDICT_FAULT)
        complain("%s faulted: %s", subject, strsignal(tally->signal));
    else
        complain("%s %s", subject, verdict_text(tally->verdict));
}

static struct launch_result launch_replay(char **command, struct options *options,
                                          struct tally *tally)
{
    enum { MOST_LAYOUTS = 8 };
    char *idle[] = {"true", NULL};
    tally->mode = command ? FUZZ_REPLAY_IN_HOST : FUZZ_REPLAY_ALONE;
    for (int layouts = 1;; layouts++) {
        struct launch_result result = launch_with_tally(command ? command : idle, options, tally);
        if (layouts == MOST_LAYOUTS || strcmp(tally->problem, ADDRESS_IN_USE) != 0)
            return result;
        memset(tally->problem, 0, sizeof tally->problem);
    }
}

static bool replays_alone(struct options *options, const struct tally *found)
{
    struct tally again = {0};
    memcpy(again.case_path, found->case_path, sizeof again.case_path);
    launch_replay(NULL, options, &again);
    return again.verdict == found->verdict;
}

static int report_finding(struct options *options, const struct tally *tally, const char *path)
{
    g_autofree char *quoted = g_shell_quote(path);
    print_verdict("a walk", tally);
    if (tally->save_error)
        complain("cannot save the case to %s: %s", path, strerror(tally->save_error));
    else
        complain("to run it again: sigwalk fuzz --replay %s%s", quoted,
                 replays_alone(options, tally) ? "" : " -- COMMAND...");
    return EXIT_FOUND;
}

static bool can_create(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    errno = EISDIR;
    return !g_file_test(path, G_FILE_TEST_IS_DIR) &&
           access(access(path, F_OK) == 0 ? path : folder, W_OK) == 0;
}

static int mutate(char **command, struct options *options, struct tally *tally, const char *path)
{
    if (!can_create(path)) {
        complain("cannot save a case to %s: %s", path, strerror(errno));
        return EXIT_USAGE;
    }
    struct launch_result host = launch_with_tally(command, options, tally);
    if (!host.ran)
        return host.exit_status;
    complain("%" PRIu64 " mutated walks on %" PRIu64 " signals, with --seed %" PRIu64,
             count_walks(tally), tally->signals, options->seed);
    print_stops(tally);
    if (tally->task_error)
        complain("cannot start a task to walk in: %s", strerror(tally->task_error));
    if (tally->verdict != VERDICT_SOUND)
        return report_finding(options, tally, path);
    if (!count_walks(tally)) {
        complain("nothing was fuzzed%s", tally->signals ? "" : ": the command was never sampled");
        return EXIT_NOT_FUZZED;
    }
    complain("no walk faulted, hung or broke an invariant");
    if (host.exit_status)
        complain("but %s ended with status %d", command[0], host.exit_status);
    return host.exit_status ? EXIT_HOST_FAILED : EXIT_SUCCESS;
}

static int replay(char **command, struct options *options, struct tally *tally, const char *path)
{
    struct launch_result host = launch_replay(*command ? command : NULL, options, tally);
    if (!host.ran)
        return host.exit_status;
    if (!tally->signals || tally->task_error) {
        complain("cannot replay %s: %.*s", path, (int)sizeof tally->problem,
                 tally->task_error   ? strerror(tally->task_error)
                 : tally->problem[0] ? tally->problem
                                     : "the command was never sampled");
        return EXIT_NOT_FUZZED;
    }
    print_verdict("the saved walk", tally);
    print_stops(tally);
    return tally->verdict == VERDICT_SOUND ? EXIT_SUCCESS : EXIT_FOUND;
}

static int run_fuzz(const struct invocation *invocation)
{
    static struct options options;
    static struct tally tally;
    const char *saved = flag_value(invocation, "replay"),
               *output = flag_value(invocation, "output");
    const char *path = saved ? saved : output ? output : DEFAULT_CASE;
    if (!options_from_flags(invocation, FOR_FUZZ, &options))
        return EXIT_USAGE;
    if (!saved && !invocation->operand_count) {
        complain("fuzz needs a command to run, as in: %s", "sigwalk fuzz -- python3 work.py");
        return EXIT_USAGE;
    }
    if (!flag_given(invocation, "seed"))
        options.seed = g_random_int();
    if (!options.mutations)
        options.mutations = DEFAULT_MUTATIONS;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_strlcpy(tally.case_path, absolute, sizeof tally.case_path);
    return (saved ? replay : mutate)(invocation->operands, &options, &tally, path);
}

const struct command fuzz_command = {
    .name = "fuzz",
    .summary = "Fuzz the stack walker, and any runtime plug-in, inside a real program",
    .operands = "-- COMMAND...",
    .description =
        "Runs COMMAND, and at each sample also walks from mutated copies of its registers, stack "
        "words and runtime structures, 1000 times unless --mutations says otherwise. The program's "
        "own state is never changed. Exits with 1, and saves the case, if a walk faults, hangs or "
        "breaks an invariant; with 2 if nothing was fuzzed; and with 3 if only COMMAND failed. A "
        "replay needs COMMAND only for a plug-in that COMMAND registers.",
    .example = "sigwalk fuzz --seed 7 -- java -jar app.jar",
    .flag_at = fuzz_flag_at,
    .runs_program = true,
    .run = run_fuzz,
};
