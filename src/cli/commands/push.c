#include "cli/push/spool.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { ATTEMPTS = 3, PAUSE_MS = 1000, LAST_ROUND_S = 10 };

extern const struct command push_command;

static struct spool spool;

static bool flag_at(size_t index, struct flag *flag)
{
    static const struct flag flags[] = {
        SPOOL_FLAGS,
        {"watch", 'w', NULL, "go on, and send each new file when it is finished"},
        {"again", 0, NULL, "also send what was sent before, as for another store"},
    };
    if (index < G_N_ELEMENTS(flags))
        *flag = flags[index];
    return index < G_N_ELEMENTS(flags);
}

static void on_stop(G_GNUC_UNUSED int signo)
{
    spool.is_stopping = true;
}

/* The first signal waits for the store's answer, without which the file would be sent again. */
static void stop_gently_on_signals(void)
{
    struct sigaction action = {.sa_handler = on_stop, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
}

static void watch(void)
{
    while (!spool.is_stopping) {
        spool_run_round(&spool, false);
        poll(NULL, 0, spool.is_stopping ? 0 : spool_pause_ms(&spool, PAUSE_MS));
    }
    /* A service that stops at the same time has just finished its last file. */
    spool.is_stopping = false;
    alarm(LAST_ROUND_S);
    spool_run_round(&spool, true);
}

static bool send_once(void)
{
    struct spool_census census = spool_run_round(&spool, true);
    while (census.worth_retrying && spool.store_failures < ATTEMPTS && !spool.is_stopping) {
        poll(NULL, 0, (int)spool.store_failures * PAUSE_MS);
        census = spool_run_round(&spool, true);
    }
    g_autoptr(GString) summary = g_string_new("");
    if (census.done > spool.sent)
        g_string_append_printf(summary, "; %u had nothing new", census.done - spool.sent);
    if (census.being_written)
        g_string_append_printf(summary, "; %u still being written", census.being_written);
    if (census.waiting)
        g_string_append_printf(summary, "; %u not sent", census.waiting);
    complain("pushed %u %s%s", spool.sent, spool.sent == 1 ? "file" : "files", summary->str);
    return census.waiting == 0;
}

/* Returns whether it has any file now. */
static bool add_files(const char *operand)
{
    struct file_set set = file_set_of_operand(operand);
    g_autoptr(GArray) alone = g_array_new(false, false, sizeof set);
    g_array_append_val(alone, set);
    g_array_append_val(spool.sets, set);
    g_autoptr(GArray) files = file_sets_list(alone);
    return files->len > 0;
}

static int run(const struct invocation *invocation)
{
    char **operands = invocation->operands;
    const char *url = flag_value(invocation, "push");
    if (!url && !(url = *operands++)) {
        complain("push needs the store's URL, as in: %s", push_command.example);
        return EXIT_USAGE;
    }
    if (!spool_init(&spool, url, invocation))
        return EXIT_USAGE;
    bool watches = flag_given(invocation, "watch");
    spool.sends_again = flag_given(invocation, "again");
    for (char **name = *operands ? operands : (char *[]){"sigwalk.data", NULL}; *name; name++) {
        if (!add_files(*name) && !watches) {
            complain("there is no capture at %s", strstr(*name, "://") ? "a second URL" : *name);
            return EXIT_FAILURE;
        }
    }
    stop_gently_on_signals();
    if (watches)
        watch();
    return watches || send_once() ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command push_command = {
    .name = "push",
    .summary = "send captures to a Pyroscope or Alloy server",
    .operands = "URL [FILE...]",
    .description =
        "Sends each finished capture as pprof, and marks it so that it is not sent again. A FILE "
        "may also be a folder, or a name with %p, %t, %n or *. Credentials come from "
        "PYROSCOPE_BASIC_AUTH_USER and PYROSCOPE_BASIC_AUTH_PASSWORD, or PYROSCOPE_AUTH_TOKEN, and "
        "the tenant from PYROSCOPE_TENANT_ID. Exits with 1 if a finished file was not sent.",
    .example = "sigwalk push --name web http://pyroscope:4040 web-*.data",
    .flag_at = flag_at,
    .run = run,
};
