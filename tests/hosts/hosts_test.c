/* One test for each host in stress/hosts/cases.tsv. HOSTS_DIR names another build of the hosts,
 * HOSTS_SIGWALK another command to record them with, and HOSTS_EVENTS other events. */
#include "cases.h"
#include "stacks.h"

#include <stdlib.h>
#include <string.h>

static const char *setting(const char *variable, const char *usual)
{
    return getenv(variable) ? getenv(variable) : usual;
}

static const char *built_hosts(void)
{
    return setting("HOSTS_DIR", BUILD_DIR "/tests/hosts");
}

static void check_host_under(const struct case_row *first, const char *folder, const char *events)
{
    const char *host = text_of("%s/%s", folder, first->name);
    struct outcome outcome =
        run("%s record -i 4ms -e %s -- '%s'", setting("HOSTS_SIGWALK", "sigwalk"), events, host);
    ASSERT_MSG(outcome.status == first->status, "status %d: %s", outcome.status, outcome.err);
    ASSERT_STREQ(outcome.out, "");

    const char *collapsed = RUN_OK("sigwalk report -f collapsed");
    for (const struct case_row *row = first; row; row = row->next)
        ASSERT_SHARE(collapsed, row->stack, row->least_share);
    ASSERT_FALSE(text_matches(collapsed, "sigwalk|begin_thread"));
    if (strstr(events, "nativemem"))
        ASSERT_FALSE(
            text_matches(RUN_OK("sigwalk report -f collapsed --value nativemem"), "sigwalk|hook_"));
}

static void check_host(const void *first)
{
    check_host_under(first, built_hosts(), setting("HOSTS_EVENTS", "cpu"));
}

static void check_host_with_hooks(const void *first)
{
    /* The others allocate too little to be sampled often at the usual period. */
    bool is_storm = strcmp(((const struct case_row *)first)->name, "malloc_storm") == 0;
    check_host_under(
        first, built_hosts(),
        text_of("cpu,nativemem,nativelock,alloc,live,lock %s", is_storm ? "" : "--nativemem 4k"));
}

static void check_static_host(const void *first)
{
    RUN_OK("make -s -C \"$SOURCE\"/stress/hosts OUT=\"$PWD\" LDFLAGS=-static \"$PWD\"/%s",
           ((const struct case_row *)first)->name);
    check_host_under(first, ".", "cpu");
}

static void register_host(const struct case_row *first)
{
    test_register("recorded", first->name, check_host, first, __FILE__, __LINE__);
    /* `./build.sh hosts --all-events` runs the rest so. */
    if (text_matches(first->name, "^(malloc_storm|loader_lock|cxx_throw|fork_child|tiny_stack)$"))
        test_register("hooked", first->name, check_host_with_hooks, first, __FILE__, __LINE__);
    /* `./build.sh hosts --static` does. */
    if (text_matches(first->name, "^(short_threads|in_handler|no_eintr|spawns|real_crash)$"))
        test_register("linked_statically", first->name, check_static_host, first, __FILE__,
                      __LINE__);
}

BEFORE_TESTS static void register_hosts(void)
{
    each_case_run(HOST_CASES, register_host);
}
