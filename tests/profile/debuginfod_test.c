#include "made_capture.h"
#include "stacks.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#define CACHE "export DEBUGINFOD_CACHE_PATH=$PWD/cache; "

/* Leaves lib.so stripped, with a sample in a static function, and its debug file in server/. */
static void sample_a_stripped_library(void)
{
    RUN_OK("gcc -g -O2 -fPIC -shared -o lib.so $SOURCE/tests/profile/fixtures/library.c");
    struct made *made = made_open("sigwalk.data", 7, "host", 0);
    uint32_t node = made_native(made, 0, made_module(made, "lib.so"),
                                address_of("lib.so", "hidden"), SIGWALK_FRAME_INTERRUPTED);
    made_sample(made, node, 0, 1);
    made_close(made);
    RUN_OK("at=server/buildid/$(readelf -n lib.so | sed -n 's/.*Build ID: //p');"
           "mkdir -p $at && cp lib.so $at/debuginfo && strip lib.so");
}

/* The kernel completes connections to it, and nobody ever answers. */
static int listen_in_silence(const char **settings)
{
    int server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    ASSERT_EQ(bind(server, (struct sockaddr *)&address, size), 0);
    ASSERT_EQ(listen(server, SOMAXCONN), 0);
    ASSERT_EQ(getsockname(server, (struct sockaddr *)&address, &size), 0);
    *settings = text_of(CACHE "export no_proxy=127.0.0.1 DEBUGINFOD_URLS=http://127.0.0.1:%d;",
                        ntohs(address.sin_port));
    return server;
}

static int count_connections(int server)
{
    int count = 0;
    for (int client; (client = accept(server, NULL, NULL)) >= 0; count++)
        close(client);
    return count;
}

TEST(debuginfod, a_report_says_what_it_fetches)
{
    sample_a_stripped_library();
    ASSERT_CONTAINS(RUN_OK(CACHE "sigwalk report -f collapsed"), "lib.so+0x");
    const char *report = CACHE "DEBUGINFOD_URLS=file://$PWD/server sigwalk report -f collapsed";
    struct outcome first = run("%s", report), cached = run("%s", report);
    ASSERT_STREQ(first.out, "hidden 1\n");
    ASSERT_TRUE(text_matches(first.err, "^sigwalk: asking debuginfod for .*/lib.so\n$"));
    ASSERT_STREQ(cached.out, first.out);
    ASSERT_STREQ(cached.err, "");
}

TEST(debuginfod, stands_in_for_a_file_that_is_gone)
{
    sample_a_stripped_library();
    ASSERT_STREQ(
        RUN_OK(CACHE "rm lib.so; DEBUGINFOD_URLS=file://$PWD/server sigwalk report -f collapsed"),
        "hidden 1\n");
}

TEST(debuginfod, a_report_gives_up_on_a_silent_server_once)
{
    const char *settings;
    int server = listen_in_silence(&settings);
    sample_a_stripped_library();
    struct outcome outcome =
        run("%s timeout 60 sigwalk diff -f collapsed sigwalk.data sigwalk.data", settings);
    ASSERT_EQ(outcome.status, 0);
    ASSERT_CONTAINS(outcome.out, "lib.so+0x");
    ASSERT_CONTAINS(outcome.err, "gave up on debuginfod after waiting 5 s");
    ASSERT_EQ(count_connections(server), 1);
}

TEST(debuginfod, is_never_asked_by_record_or_trace)
{
    const char *settings;
    int server = listen_in_silence(&settings);
    RUN_OK("echo 'void f(void) {} int main(void) { for (volatile int i = 0; i < 1e8; i++); f(); }'"
           "| gcc -rdynamic -s -o spin -x c -");
    RUN_OK("%s export DEBUGINFOD_TIMEOUT=1; sigwalk record -i 4ms -o out.html -- ./spin &&"
           "sigwalk record -i 4ms -- ./spin && sigwalk trace -o trace.data --root f -- ./spin",
           settings);
    ASSERT_CONTAINS(RUN_OK("sigwalk report -f collapsed"), ";main ");
    ASSERT_EQ(count_connections(server), 0);
}
