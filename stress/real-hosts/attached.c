/* Attaches to real servers under load, with perf events and without. */
#include "stacks.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct server {
    const char *name, *needs, *stack;
    double least;
} servers[] = {
    {"redis", "redis-server", ";main;aeMain;", 0.95},
    {"nginx", "nginx", ";main;ngx_master_process_cycle;.*;deflate;", 0.7},
    {"postgresql", "initdb", ";main;PostmasterMain;.*PostgresMain;", 0.8},
    {"python", "/usr/bin/python3", "start_thread;.*do_GET .*;count_orders ", 0.6},
};

static const char *const launchers[] = {"", "bin/without_perf"};

static const char *attach(const struct server *server, const char *step, const char *launcher)
{
    require_program(server->needs);
    /* PostgreSQL refuses root, and other users may have no way into the checkout. */
    RUN_OK("rm -rf ./*; chmod 777 . && mkdir -p bin libexec && cp $BUILD/bin/sigwalk "
           "$BUILD/tests/bin/without_perf bin && cp -r $BUILD/libexec/sigwalk libexec && "
           "cp -r $SOURCE/stress/real-hosts . && chmod -R a+rX .");
    bool changes_user = geteuid() == 0 && test_text_equals(server->needs, "initdb");
    return RUN_OK("%s env LC_ALL=C real-hosts/attach.sh %s %s %s",
                  changes_user ? "setpriv --reuid=nobody --regid=nogroup --clear-groups" : "",
                  server->name, step, launcher);
}

static void check_attach(const void *argument)
{
    const struct server *server = argument;
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        double charged = strtod(attach(server, "record", launchers[i]), NULL);
        const char *stats = RUN_OK("sigwalk stats --json");
        const char *stacks = RUN_OK("sigwalk report -f collapsed");
        double samples = (double)json_integer(stats, "samples");
        double whole = (double)json_integer(stats, "complete") / samples;
        double time = (double)json_integer(stats, "cpu_ns") / charged;
        printf(
            "%s%s: %.0f samples, %.2f%% whole; %.1f%% of the CPU time charged, %.1f%% unsampled\n",
            server->name, i ? " with no perf events" : "", samples, 100 * whole, 100 * time,
            100 * stack_share(stacks, "\\[unsampled\\]"));
        RUN_OK("cp sigwalk.data $BUILD/real-hosts/attached-%s-%zu.data", server->name, i);
        ASSERT_SHARE(stacks, server->stack, server->least);
        ASSERT_MSG(whole >= 0.99, "too few whole stacks:\n%s", stats);
        ASSERT_MSG(time > 0.97 && time < 1.03, "the time does not add up:\n%s", stats);
    }
}

BEFORE_TESTS static void register_servers(void)
{
    for (size_t i = 0; i < sizeof servers / sizeof *servers; i++)
        test_register("real_hosts", text_of("attached_%s", servers[i].name), check_attach,
                      &servers[i], __FILE__, __LINE__);
}

/* With no perf events every sample is a stop, so a kill has the most chances to do harm. */
TEST(real_hosts, attached_1000_times)
{
    attach(&servers[0], "repeat", launchers[1]);
}
