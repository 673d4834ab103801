#include "cli/launch.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_UNUSABLE = 2 };

static bool check_flag_at(size_t index, struct flag *flag)
{
    *flag = (struct flag){"summary", 's', NULL, "Print the totals only, not each function"};
    return index == 0;
}

/* Returns the exit status for one file. A bare name that is not here may be on PATH. */
static int audit(char *auditor, char *mode, char *name)
{
    bool is_here = strchr(name, '/') || access(name, F_OK) == 0;
    g_autofree char *on_path = is_here ? NULL : g_find_program_in_path(name);
    char *arguments[] = {auditor, mode, on_path ? on_path : name, NULL};
    g_autoptr(GError) error = NULL;
    int status;
    if (!g_spawn_sync(NULL, arguments, NULL, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL, NULL,
                      &status, &error)) {
        complain("%s", error->message);
        exit(EXIT_UNUSABLE);
    }
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    if (WTERMSIG(status) == SIGPIPE)
        raise(SIGPIPE);
    complain("cannot check %s: reading it ended with: %s", name, strsignal(WTERMSIG(status)));
    return EXIT_UNUSABLE;
}

static int run_check(const struct invocation *invocation)
{
    if (!invocation->operand_count) {
        complain("check needs a program or library, as in: sigwalk check /bin/ls");
        return EXIT_USAGE;
    }
    g_autofree char *auditor = installed_path("../libexec/sigwalk/sigwalk-check");
    if (access(auditor, X_OK) != 0) {
        complain("check needs %s, which is missing", auditor);
        return EXIT_UNUSABLE;
    }
    char *mode = flag_given(invocation, "summary") ? "summary" : "list";
    int worst = EXIT_SUCCESS;
    for (char **name = invocation->operands; *name; name++) {
        int status = audit(auditor, mode, *name);
        worst = MAX(worst, status);
    }
    return worst;
}

const struct command check_command = {
    .name = "check",
    .summary = "List the functions of a binary that have no unwind tables",
    .operands = "BINARY...",
    .description =
        "Lists the functions that have no call frame information (CFI). A stack that passes "
        "through one is guessed or truncated there. Also compares every row of the CFI, as sigwalk "
        "decodes it, with libdwarf's reading. Exits with 1 if they disagree, 2 if a file is "
        "unusable, and otherwise 0.",
    .example = "sigwalk check /usr/bin/python3",
    .flag_at = check_flag_at,
    .run = run_check,
};
