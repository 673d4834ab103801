/* Against store.py. The profiles that it took must add up to the captures, to the nanosecond. */
#include "made_capture.h"
#include "os/safe_open.h"
#include "stacks.h"

#include <stdlib.h>
#include <unistd.h>

#define PUSH "sigwalk push --name web $URL "
#define RECORD "sigwalk record -i 4ms --loop 100ms --push $URL --name web "

/* A host that lasts until there is a file of this name. */
#define SPIN_UNTIL(name) "sh -c 'until [ -e " name " ]; do :; done'"

/* Runs the script beside a store, which ends with it. */
static struct outcome with_store(const char *script)
{
    require_program("python3");
    return run("export no_proxy=127.0.0.1; unset ${!PYROSCOPE_*}; rm -rf got log;"
               "coproc python3 $SOURCE/tests/push/store.py; read <&$COPROC; URL=$(<url);"
               "await() { until [ -e $1 ]; do sleep 0.01; done; }; set -e; %s; exit",
               script);
}

#define WITH_STORE(script) output_of_success(with_store(script), __FILE__, __LINE__)

static void assert_store_has(const char *captures)
{
    const char *total =
        "sigwalk stats --json %s | grep -Eo '\"(cpu_ns|samples)\": *[0-9]+' | head -2";
    const char *sent = RUN_OK("%s", text_of(total, "got/*"));
    ASSERT_TRUE(text_matches(sent, "cpu_ns\": *[1-9]"));
    ASSERT_STREQ(sent, RUN_OK("%s", text_of(total, captures)));
}

static void make_capture(const char *file, const char *stack, uint64_t weight)
{
    struct made *made = made_open(file, 7, "web", 0);
    made_sample(made, made_stack(made, stack), 10000000, weight);
    made_close(made);
}

static void make_three_captures(void)
{
    make_capture("web-0.data", "a", 1);
    make_capture("web-1.data", "b", 20);
    make_capture("web-2.data", "c", 300);
}

static const char *stacks_in_store(void)
{
    return RUN_OK("sigwalk report -f collapsed got/*");
}

TEST(push, sends_each_file_once_with_its_name_times_and_credentials)
{
    make_three_captures();
    WITH_STORE(
        "export PYROSCOPE_BASIC_AUTH_{USER=me,PASSWORD=$'pw\\n'} PYROSCOPE_TENANT_ID=team;" PUSH
        "--tag env=prod --tag 'zone = a&b c' web-0.data; mv web-0.data web-9.data;"
        "sigwalk push --name web --push $URL/ingest/ web-%n.data;" PUSH ". web-*.data");
    ASSERT_STREQ(stacks_in_store(), "a 1\nb 20\nc 300\n");
    ASSERT_CONTAINS(read_file("log", NULL),
                    "200 web{env=prod,zone=a&b c} 1700000000 1700000010 Basic bWU6cHc= team\n");
    ASSERT_STREQ(run("sigwalk report web-*.data").err, "");
    WITH_STORE(PUSH "--again web-1.data");
    ASSERT_STREQ(stacks_in_store(), "b 20\n");
}

TEST(push, leaves_out_what_pyroscope_refuses_or_would_make_a_series_of)
{
    struct made *made = made_open("sigwalk.data", 7, "web", 0);
    made_metric(made, "off-cpu", "nanoseconds", 1);
    made_context(made, SIGWALK_SAMPLE_TAKEN, 8123, "io-12",
                 (const char *[]){"http-path", "/a", NULL});
    made_sample(made, made_stack(made, "a"), 0, 5);
    made_close(made);
    WITH_STORE(PUSH);
    const char *strings = RUN_OK("zcat got/* | tr -c '[:graph:]' ' '");
    ASSERT_CONTAINS(strings, " off_cpu");
    ASSERT_CONTAINS(strings, " http_path");
    ASSERT_CONTAINS(strings, " io-*");
    ASSERT_LACKS(strings, "8123");
    ASSERT_LACKS(strings, "pid");
}

TEST(push, says_when_a_binary_is_gone)
{
    RUN_OK("cp /bin/true gone");
    struct made *made = made_open("sigwalk.data", 7, "web", 0);
    made_sample(made, made_native(made, 0, made_module(made, "gone"), 0x2000, 0), 0, 1);
    made_close(made);
    ASSERT_CONTAINS(with_store("rm gone;" PUSH).err, "gone is missing, so the store gets no names");
}

TEST(push, waits_for_a_writer_and_sends_only_what_is_added_later)
{
    make_capture("web.data", "a", 1);
    int writer = open_capture(text_of("%s/web.data", scratch_dir()), false);
    ASSERT_CONTAINS(with_store(PUSH "web.data").err, "0 files; 1 still being written");
    close(writer);
    WITH_STORE(PUSH "web.data");
    ASSERT_STREQ(stacks_in_store(), "a 1\n");
    make_capture("web.data", "b", 20);
    WITH_STORE("printf '\\x89SWK torn' >>web.data;" PUSH "web.data;" PUSH "web.data");
    ASSERT_STREQ(stacks_in_store(), "b 20\n");
}

TEST(push, two_at_once_send_nothing_twice)
{
    make_three_captures();
    WITH_STORE("echo hold >script;" PUSH ". & first=$!; await holding;" PUSH ". & second=$!;"
               "until grep -q -- \"-> OFDLCK.*:$(stat -c %i web-0.data) \" /proc/locks; do sleep "
               "0.01; done;"
               "touch go; wait $first; wait $second");
    ASSERT_STREQ(stacks_in_store(), "a 1\nb 20\nc 300\n");
}

TEST(push, retries_and_says_when_the_store_may_have_had_it)
{
    make_three_captures();
    struct outcome outcome = with_store("echo 503 200 drop >script;" PUSH ".");
    ASSERT_EQ(outcome.status, 0);
    ASSERT_CONTAINS(outcome.err, "web-0.data waits on disk: the store answered 503");
    ASSERT_CONTAINS(outcome.err, "may get this file twice");
    ASSERT_STREQ(stacks_in_store(), "a 1\nb 20\nc 300\n");
}

TEST(push, keeps_a_refused_file_and_sends_the_rest)
{
    make_three_captures();
    struct outcome outcome = with_store("echo 422 >script; echo text >web-3.data;"
                                        "touch -d 2001-01-01 web-3.data;" PUSH "--keep 1 .");
    ASSERT_EQ(outcome.status, 1);
    ASSERT_CONTAINS(outcome.err, "web-3.data waits on disk: it is not a capture");
    ASSERT_CONTAINS(outcome.err, "pushed 2 files; 2 not sent");
    ASSERT_STREQ(RUN_OK("echo web*; cat web-3.data"), "web-0.data web-2.data web-3.data\ntext\n");
    ASSERT_STREQ(stacks_in_store(), "b 20\nc 300\n");
}

TEST(push, never_shows_credentials)
{
    static const char *const commands[] = {
        "echo 400 >script; PYROSCOPE_AUTH_TOKEN=hunter2 PYROSCOPE_TENANT_ID=hunter2b " PUSH,
        "echo 400 >script; PYROSCOPE_BASIC_AUTH_USER=u PYROSCOPE_BASIC_AUTH_PASSWORD=hunter2 " PUSH,
        "PYROSCOPE_AUTH_TOKEN=$'hunter2\\nX: y' " PUSH,
        "PYROSCOPE_BASIC_AUTH_PASSWORD=hunter2 " PUSH,
        "sigwalk push --name web ${URL/\\/\\//\\/\\/u:hunter2@}",
        "sigwalk record --name web --push $URL?token=hunter2 true",
    };
    make_capture("sigwalk.data", "a", 1);
    for (size_t i = 0; i < sizeof commands / sizeof commands[0]; i++) {
        struct outcome outcome = with_store(commands[i]);
        ASSERT_NE(outcome.status, 0);
        ASSERT_MSG(text_matches(outcome.err, "400: no profile from|PYROSCOPE_"), "%s", outcome.err);
        ASSERT_LACKS(outcome.err, "hunter2");
        ASSERT_LACKS(outcome.err, "dTpodW50ZXIy");
    }
}

TEST(push, explains_mistakes_before_anything_runs)
{
    static const char *const mistakes[][2] = {
        {"--push $URL", "needs --name"},
        {"--name web", "with --push"},
        {"--push 127.0.0.1:1 --name web", "must be like http://"},
        {"--push $URL --name 'a b'", "needs --name"},
        {"--push $URL --name web --tag env", "has no value"},
        {"--push $URL --name web --tag a-b=c", "a key has only"},
        {"--push $URL --name web --tag a=b,c=d", "give --tag again"},
        {"--push $URL --name web --tag a=b --tag a=c", "set already"},
        {"--push $URL --name web --loop 1s -o same.data", "a new name for each loop"},
        {"--push $URL --name web -o x.html", "sends captures"},
        {"--keep 0 --loop 1s", "from 1 up"},
        {"--keep 3", "for many files"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof mistakes[0]; i++) {
        struct outcome outcome =
            run("URL=http://127.0.0.1:1; sigwalk record %s touch ran", mistakes[i][0]);
        ASSERT_EQ(outcome.status, 2);
        ASSERT_CONTAINS(outcome.err, mistakes[i][1]);
    }
    ASSERT_STREQ(RUN_OK("ls"), "");
}

TEST(push, follows_plain_preload)
{
    WITH_STORE(
        PUSH
        "--watch 'web-*.data' & pusher=$!;"
        "SIGWALK_OPTIONS=loop=100ms,interval=4ms,file=web-%p-%n.data LD_PRELOAD=$AGENT " SPIN_UNTIL(
            "got/1.pprof") ";"
                           "kill $pusher; wait $pusher");
    assert_store_has("web-*.data");
}

TEST(push, costs_other_commands_no_library)
{
    ASSERT_LACKS(RUN_OK("ldd $BUILD/bin/sigwalk $AGENT"), "curl");
}

/* `record` waits only so long for its last files, so a later push takes any that are left. */
TEST(record, pushes_while_the_host_runs)
{
    WITH_STORE(RECORD "-o web-%n.data -- " SPIN_UNTIL("got/2.pprof") ";" PUSH ".");
    assert_store_has("web-*.data");
}

TEST(record, pushes_only_its_own_file_when_there_is_no_loop)
{
    make_capture("sigwalk.data", "earlier", 1);
    const char *said =
        WITH_STORE("sigwalk record --push $URL --name web -- true 2>&1; await got/0.pprof");
    ASSERT_CONTAINS(said, "push"); /* that it did, or with a slow store, that it has yet to */
    assert_store_has("sigwalk.data");
}

TEST(record, pushes_for_a_daemon_after_its_command_has_ended)
{
    const char *daemon = "setsid timeout 200 " SPIN_UNTIL("stop") " >&- 2>&- &";
    const char *script = text_of("%s -o web-%%n.data -- sh -c \"%s\" 2>&1;"
                                 "await got/$(($(ls got | wc -l) + 1)).pprof; touch stop",
                                 RECORD, daemon);
    ASSERT_CONTAINS(WITH_STORE(script), "still running");
}

TEST(record, loses_nothing_over_restarts_while_the_store_is_down)
{
    struct outcome outcome =
        with_store("echo '503*' >script; mkdir all; for run in 1 2 3; do " RECORD
                   "--keep 1 -o web-%n.data -- sleep 0.25; done; cp web-* all; rm script;" RECORD
                   "-o web-%n.data -- true; cp web-0.data all/last;" PUSH "web-%n.data");
    ASSERT_MSG(outcome.status == 0, "status %d: %s", outcome.status, outcome.err);
    ASSERT_CONTAINS(outcome.err, "not been pushed yet");
    ASSERT_STREQ(RUN_OK("ls all/web-0.data* | wc -l"), "3\n");
    assert_store_has("web-*");
}

TEST(record, ends_with_the_host_while_the_store_is_silent)
{
    const char *out = WITH_STORE("echo hold >script; " RECORD "-o web-%n.data -- sh -c "
                                 "'until [ -e holding ]; do sleep 0.01; done; exit 7' 2>&1 | cat ||"
                                 "echo status $?; touch go;" PUSH ".");
    ASSERT_CONTAINS(out, "not been pushed yet");
    ASSERT_CONTAINS(out, "status 7");
    assert_store_has("web-*.data");
}

TEST(record, pushes_what_it_samples_of_a_running_process)
{
    WITH_STORE(SPIN_UNTIL("got/1.pprof") " & " RECORD "-o web-%n.data -p $!;" PUSH ".");
    assert_store_has("web-*.data");
}

TEST(keep, leaves_the_newest_files_of_the_loop_and_all_others)
{
    static const char *const suffixes[] = {"data", "txt"};
    for (size_t i = 0; i < 2; i++) {
        RUN_OK("set -e; s=%s; rm -f *; touch -d 2001-01-01 web-db-1.$s web-1x.$s web-1.$s.bak "
               "web-77.$s;"
               "sigwalk record --loop 100ms --keep 2 -o web-%%n.$s -- "
               "sh -c \"while [ -e web-77.$s ] || [ -e web-1.$s ]; do :; done\";"
               "until [ $(ls | wc -l) -le 5 ]; do sleep 0.01; done; rm web-db-1.$s web-1x.$s "
               "web-1.$s.bak",
               suffixes[i]);
        char *next;
        long first = strtol(RUN_OK("ls -v | tr -dc '0-9\\n'"), &next, 10);
        ASSERT_GT(first, 1);
        ASSERT_STREQ(next, text_of("\n%ld\n", first + 1));
    }
}
