#include "cli/attach/choose.h"
#include "cli/attach/outside.h"
#include "cli/command.h"
#include "cli/query.h"
#include "report/thread_stacks.h"

#include <stdlib.h>

extern const struct command stack_command;

static bool flag_at(size_t index, struct flag *flag)
{
    *flag = (struct flag){"pid", 'p', "PID|NAME", "the same as the operand"};
    return index == 0;
}

static int run(const struct invocation *invocation)
{
    const char *flagged = flag_value(invocation, "pid");
    if (invocation->operand_count + (flagged != NULL) != 1) {
        complain("stack needs one process id or name, as in: sigwalk stack 1234");
        return EXIT_USAGE;
    }
    pid_t pid = choose_process(flagged ? flagged : invocation->operands[0]);
    if (!pid)
        return EXIT_USAGE;
    struct profile_request request = {.detail = DETAIL_THREADS | DETAIL_LABELS};
    struct profile *profile = take_stacks(pid, &request);
    if (!profile)
        return EXIT_FAILURE;
    for (size_t i = 0; i < profile->notes->len; i++)
        if (!is_information(profile->notes->pdata[i]))
            complain("warning: %s", (const char *)profile->notes->pdata[i]);
    print_thread_stacks(stdout, profile);
    profile_free(profile);
    return EXIT_SUCCESS;
}

const struct command stack_command = {
    .name = "stack",
    .summary = "print what every thread of a running process is doing now",
    .operands = "PID|NAME",
    .description = "Prints each thread's state and its stack, innermost frame first, with Java,\n"
                   "Python, Go and JavaScript frames among the native ones. Threads with equal\n"
                   "stacks are shown together. Nothing is loaded into the process, so it may be\n"
                   "hung or stopped.",
    .example = "sigwalk stack redis-server",
    .flag_at = flag_at,
    .run = run,
};
