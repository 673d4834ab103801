/* One test for each host in stress/hosts/cases.tsv. HOSTS_DIR names another build of the hosts,
 * and HOSTS_SIGWALK another command to record them with. */
#include "cases.h"
#include "stacks.h"

#include <stdlib.h>

static const char *setting(const char *variable, const char *usual)
{
    return getenv(variable) ? getenv(variable) : usual;
}

static void check_host(const void *argument)
{
    const struct case_row *first = argument;
    const char *host =
        text_of("%s/%s", setting("HOSTS_DIR", BUILD_DIR "/tests/hosts"), first->name);
    struct outcome outcome =
        run("%s record -i 4ms -- '%s'", setting("HOSTS_SIGWALK", "sigwalk"), host);
    ASSERT_MSG(outcome.status == first->status, "status %d: %s", outcome.status, outcome.err);
    ASSERT_STREQ(outcome.out, "");

    const char *collapsed = RUN_OK("sigwalk report -f collapsed");
    for (const struct case_row *row = first; row; row = row->next)
        ASSERT_SHARE(collapsed, row->stack, row->least_share);
    ASSERT_FALSE(text_matches(collapsed, "sigwalk|begin_thread"));
}

static void register_host(const struct case_row *first)
{
    test_register("recorded", first->name, check_host, first, __FILE__, __LINE__);
}

BEFORE_TESTS static void register_hosts(void)
{
    each_case_run(HOST_CASES, register_host);
}
