/* Processes that the agent is not in. Most tests run twice: as the machine allows, and with perf
 * events refused, so that every sample takes a stop. */
#include "stacks.h"

#include <unistd.h>

#define BIN "\"$BUILD\"/tests/bin/"
#define TARGET BIN "outside_target "
#define STATIC_TARGET BIN "outside_static "
#define ALL_HELD "exec 9>&-; status=0; wait $pid || status=$?; cat server.err >&2; ((status == 7));"

/* The shell's function `charged` prints a process's CPU time in ns, and `await` waits for a
 * command to succeed. */
#define FUNCTIONS                                                                                  \
    "charged() { awk '{ ns += $1 } END { printf \"%%.0f\\n\", ns }' /proc/$1/task/*/schedstat; };" \
    "await() { for i in {1..3000}; do eval \"$1\" 2>/dev/null && return; sleep 0.02; done; "       \
    "false; };"
#define RECORDER "%s sigwalk record -i 2ms -p $pid "
#define AWAIT_SAMPLES(count)                                                                       \
    "await '(($(sigwalk stats --json | grep -m 1 -Po \"(?<=.samples.: )\\d+\") >= " #count "))';"
#define END_RECORDER "kill -INT $recorder; wait $recorder;"

#define TEST_BOTH_WAYS(suite, name)                                                                \
    static void suite##_##name(const char *launcher);                                              \
    TEST(suite, name)                                                                              \
    {                                                                                              \
        suite##_##name("");                                                                        \
    }                                                                                              \
    TEST(suite, name##_without_perf)                                                               \
    {                                                                                              \
        suite##_##name(BIN "without_perf");                                                        \
    }                                                                                              \
    static void suite##_##name(const char *launcher)

static const char *start(const char *command)
{
    require_tracing();
    return text_of(FUNCTIONS "%s", start_server(command));
}

static const char *collapsed(const char *flags)
{
    return RUN_OK("sigwalk report -f collapsed %s", flags);
}

static void expect_all_whole(void)
{
    const char *stats = RUN_OK("sigwalk stats --json");
    ASSERT_MSG(json_integer(stats, "complete") == json_integer(stats, "samples"), "%s\n%s", stats,
               collapsed(""));
}

TEST_BOTH_WAYS(attach, gives_whole_stacks_and_the_kernel_s_total)
{
    RUN_OK("%s charged $pid >before;" RECORDER "9>&- & recorder=$!;" AWAIT_SAMPLES(20)
           /* The target stands still while the recording and the clock are compared. */
           "kill -STOP $pid; sleep 0.5; charged $pid >middle; sigwalk stats --json >first;"
           "kill -CONT $pid;" AWAIT_SAMPLES(
               400) "kill -STOP $pid; sleep 0.2; charged $pid >after;" END_RECORDER
                    "grep -c libsigwalk /proc/$pid/maps >loaded || true; kill -CONT $pid;" ALL_HELD,
           start(TARGET "work"), launcher);
    ASSERT_SHARE(collapsed(""), "start_thread;work;heavy;burn", 0.62);
    ASSERT_SHARE(collapsed(""), "start_thread;work;light;burn", 0.15);
    expect_all_whole();
    ASSERT_STREQ(read_file("loaded", NULL), "0\n");
    int64_t charged = json_integer(RUN_OK("echo '\"ns\":' $(($(<after) - $(<middle)))"), "ns");
    int64_t recorded = json_integer(RUN_OK("sigwalk stats --json"), "cpu_ns") -
                       json_integer(read_file("first", NULL), "cpu_ns");
    ASSERT_LE(100 * recorded, 103 * charged);
    ASSERT_GE(100 * recorded, 97 * charged);
}

TEST_BOTH_WAYS(attach, has_no_limit_on_the_bytes_of_a_stack)
{
    RUN_OK("%s" RECORDER "9>&- & recorder=$!;" AWAIT_SAMPLES(30) END_RECORDER ALL_HELD,
           start(TARGET "deep"), launcher);
    ASSERT_SHARE(collapsed("| grep -v unsampled"), "work_deep_down(;descend){1001};work", 0.9);
}

TEST_BOTH_WAYS(attach, follows_new_threads_libraries_and_children)
{
    RUN_OK("%s" RECORDER "9>&- & recorder=$!; await 'pgrep -P $recorder >/dev/null'; sleep 0.2;"
           "echo >&9; wait $recorder;" ALL_HELD,
           start(TARGET "grow $BUILD/tests/hosts/libplugin_alpha.so"), launcher);
    static const char *const parts[] = {"start_thread;late_thread", "grow;plugin_run;alpha_work",
                                        "main;grow;late_child", "main;after_exec"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        ASSERT_SHARE(collapsed(""), text_of("%s;burn", parts[i]), 0.12);
}

TEST(attach, shows_where_threads_sleep_and_finds_a_process_by_name)
{
    RUN_OK("cp " TARGET "dozer$$; %s sigwalk record -p dozer$$ -e wall -d 1;" ALL_HELD,
           start("./dozer$$ hung"));
    const char *stacks = collapsed("--value wall");
    ASSERT_SHARE(stacks, "start_thread;wait_for_lock;", 0.55);
    ASSERT_SHARE(stacks, "start_thread;wait_for_events;epoll_wait", 0.18);
    ASSERT_SHARE(stacks, "main;serve;next_line;", 0.18);
}

TEST(attach, reaches_into_a_container)
{
    if (geteuid() != 0 || run("unshare -mpf --mount-proc true").status != 0)
        SKIP("this needs root, and the right to make namespaces");
    /* The program's file is nowhere outside, and Python knows its threads by their inner ids. */
    const char *contained =
        "unshare -mpf --mount-proc sh -c 'mount -t tmpfs none /mnt; cp /usr/bin/python3 /mnt; exec"
        " setpriv --reuid 65534 /mnt/python3 -u -c \"import select\ndef spin(): sum(range(9999))\n"
        "print()\nwhile not select.select([0], [], [], 0)[0]: spin()\nexit(7)\"'";
    RUN_OK("%s outer=$pid; pid=$(pgrep -P $pid);" RECORDER "9>&- & recorder=$!;" AWAIT_SAMPLES(50)
               END_RECORDER "pid=$outer;" ALL_HELD,
           start(contained), "");
    ASSERT_SHARE(collapsed("| grep -v unsampled"), "Py_BytesMain;.*<module> .*;spin ", 0.8);
}

TEST_BOTH_WAYS(safety, no_call_is_broken_and_no_signal_is_lost_or_doubled)
{
    RUN_OK("%s %s sigwalk record -i 200us -e cpu,wall --wall 1ms -p $pid 9>&- & "
           "recorder=$!;" AWAIT_SAMPLES(3000) END_RECORDER ALL_HELD,
           start(TARGET "fragile"), launcher);
    ASSERT_SHARE(collapsed(""), "make_fragile_calls", 0.02);
}

TEST(safety, the_target_runs_on_whenever_sigwalk_is_killed)
{
    RUN_OK("%s RANDOM=1; for round in {1..25}; do " BIN "without_perf sigwalk record -i 200us -p "
           "$pid 9>&- & sleep 0.0$((RANDOM %% 90 + 10)); kill -KILL $!; wait $! || true; done;"
           "await '! pgrep -f \"sigwalk-observer $pid \" >/dev/null';" ALL_HELD,
           start(TARGET "fragile"));
}

TEST(safety, the_target_runs_on_whenever_its_observer_is_killed)
{
    RUN_OK("%s RANDOM=2; for round in {1..15}; do " BIN "without_perf sigwalk record -i 200us -p "
           "$pid 9>&- & await 'pgrep -P $! >observer'; sleep 0.0$((RANDOM %% 40 + 10));"
           "kill -KILL $(<observer); wait $! || true; done 2>log;"
           "! grep -E '^State:.[tT]|^TracerPid:.[^0]' /proc/$pid/task/*/status;" ALL_HELD,
           start(TARGET "deep"));
    ASSERT_CONTAINS(read_file("log", NULL), "its observer died");
}

TEST(safety, job_control_works_during_a_recording)
{
    RUN_OK("%s " BIN "without_perf sigwalk record -i 200us -p $pid 9>&- & recorder=$!;"
           "states() { grep -h ^State /proc/$pid/task/*/status; }; for round in {1..10}; do"
           " kill -STOP $pid; await '! states | grep -qv \"T (stopped)\"'; before=$(charged $pid);"
           " sleep 0.03; (($(charged $pid) - before < 1000000)); kill -CONT $pid;"
           " await '(($(charged $pid) - before > 20000000))'; done;" END_RECORDER ALL_HELD,
           start(TARGET "work"));
}

TEST(safety, the_parent_gets_the_fatal_signal)
{
    struct outcome outcome =
        run("%s " BIN "without_perf sigwalk record -i 200us -p $pid 9>&- & "
            "recorder=$!;" AWAIT_SAMPLES(10) "kill -TERM $pid; wait $recorder; wait $pid",
            start(TARGET "work"));
    ASSERT_EQ(outcome.status, 143);
}

TEST_BOTH_WAYS(launch, reaches_a_static_program_and_its_children)
{
    struct outcome outcome = run(
        "echo | %s sigwalk record -- sh -c '\"$0\" grow none; exit $?' " STATIC_TARGET, launcher);
    ASSERT_EQ(outcome.status, 7);
    ASSERT_LACKS(outcome.err, "warning");
    static const char *const parts[] = {"start_thread;late_thread", "main;grow;late_child",
                                        "main;after_exec"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        ASSERT_SHARE(collapsed(""), text_of("%s;burn", parts[i]), 0.2);
}

TEST(launch, reaches_musl_and_a_cleared_environment)
{
    RUN_OK("echo '#include \"host.h\"\nstatic FRAME void WORK(void) { burn(200); }\n"
           "int main(void) { WORK(); }' >a.c; build() { $1 -O1 -I$SOURCE/stress/hosts a.c $3 -o $2"
           " -DWORK=$2; }; build musl-gcc fixed -static; build musl-gcc other; build gcc bare;"
           "sigwalk record -i 2ms -- sh -c './fixed; ./other; env -i ./bare'");
    ASSERT_SHARE(collapsed(""), "main;fixed;burn", 0.2);
    ASSERT_SHARE(collapsed(""), "main;other;burn", 0.2);
    ASSERT_SHARE(collapsed(""), "main;bare;burn", 0.2);
}

TEST(stack, groups_the_threads_of_a_hung_or_stopped_process)
{
    RUN_OK("%s await '! grep -q \"^State:.R\" /proc/$pid/task/*/status'; sigwalk stack $pid >hung;"
           "kill -STOP $pid; await '! grep -q \"^State:.[RS]\" /proc/$pid/task/*/status';"
           "sigwalk stack $pid >stopped; grep -q '^State:.T' /proc/$pid/status;"
           "kill -CONT $pid;" ALL_HELD,
           start("env IS_STOPPED=1 " TARGET "hung"));
    static const char *const states[] = {"sleeping", "stopped"}, *files[] = {"hung", "stopped"};
    for (size_t i = 0; i < 2; i++) {
        const char *text = read_file(files[i], NULL);
        ASSERT_CONTAINS(text, "with 5 threads");
        ASSERT_MSG(
            text_matches(text, text_of("3 threads, %s: (\\d+ \\(waiter\\),? ?){3}\n(    .*\n)+"
                                       "    wait_for_lock at .*target.c:\\d+\n"
                                       "    start_thread",
                                       states[i])),
            "%s", text);
        ASSERT_MSG(text_matches(text, "next_line at .*\n    serve at .*\n    main at "), "%s",
                   text);
    }
}

TEST(stack, shows_a_running_thread_and_disturbs_no_call)
{
    RUN_OK("%s for i in {1..10}; do sigwalk stack $pid; done >stacks;" ALL_HELD,
           start(TARGET "fragile"));
    const char *text = read_file("stacks", NULL);
    ASSERT_MSG(text_matches(text, "running: \\d+ \\(counter\\)\n(    .*\n)+    count_signals "),
               "%s", text);
    ASSERT_LACKS(text, "truncated");
}

/* The loader waits to open the pipe, with the program mapped but not yet relocated. */
TEST(attach, to_a_program_that_is_still_being_loaded_finds_its_runtime)
{
    require_tracing();
    RUN_OK(FUNCTIONS "$SOURCE/stress/go/build.sh split --no-cgo -buildmode=pie -ldflags=-s;"
                     "mkfifo pipe; LD_PRELOAD=./pipe ./split & pid=$!;"
                     "await 'grep -q split /proc/$pid/maps';" RECORDER
                     "-e wall & recorder=$!;" AWAIT_SAMPLES(2) ": >pipe; wait $pid; wait $recorder",
           "");
    ASSERT_SHARE(collapsed("--value cpu"), "^runtime.goexit;.*main.heavy", 0.5);
}

/* No register shows the goroutine here, and no earlier sample can have. */
TEST(stack, goes_through_a_go_library_that_has_called_c)
{
    RUN_OK("$SOURCE/stress/go/build.sh switches -buildmode=c-shared -ldflags=-s;"
           "echo 'import ctypes; ctypes.CDLL(\"./switches\").goReads(); exit(7)' >app.py; %s"
           "await '! grep -q ^State:.R /proc/$pid/status'; sigwalk stack $pid >stacks;" ALL_HELD,
           start("/usr/bin/python3 app.py"));
    const char *text = read_file("stacks", NULL);
    ASSERT_MSG(text_matches(text, "read.*\n(    .*\n)+    main.goReads .*\n(    .*\n)+"
                                  "    <module> at .*app.py:1\n(    .*\n)+    _start"),
               "%s", text);
}

TEST(stack, has_python_s_lines_among_native_frames)
{
    RUN_OK(
        "printf 'import sys\\ndef key(x):\\n    print(flush=True)\\n    return sys.stdin.read()\\n"
        "sorted([1], key=key)\\nexit(7)\\n' >app.py; %s"
        "await 'grep -q ^State:.S /proc/$pid/status'; sigwalk stack $pid >stacks;" ALL_HELD,
        start("/usr/bin/python3 app.py"));
    const char *text = read_file("stacks", NULL);
    ASSERT_MSG(text_matches(text, "read.*\n(    .*\n)+    key at .*app.py:4\n(    .*\n)+"
                                  "    <module> at .*app.py:5\n(    .*\n)+    _start"),
               "%s", text);
}

TEST(embedding, the_example_walks_another_process)
{
    const char *out =
        RUN_OK("%s " BIN "tracer_example $pid;" ALL_HELD, start(STATIC_TARGET "work"));
    ASSERT_MSG(text_matches(out, "^\\d+ frames, root\n(  .*/outside_static\\+0x.*\n){5,}$"), "%s",
               out);
    ASSERT_CONTAINS(run(BIN "tracer_example 4194305").err, "No such process");
}

static void require_kernel_frames(void)
{
    require_perf_event("context-switches");
    if (run("grep -qv '^0\\{16\\}' /proc/kallsyms").status != 0)
        SKIP("this needs root, to read the kernel's symbols");
}

static void expect_kernel_under_read(void)
{
    ASSERT_SHARE(collapsed("--kinds"), "__libc_start_main;.*read;.*_\\[k\\];.*vfs_read_\\[k\\];",
                 0.6);
    ASSERT_FALSE(text_matches(collapsed("--kinds"), "_\\[k\\];[^; ]*[^]; ][; ]"));
}

TEST(kernel, frames_lie_beneath_the_user_stack_and_are_saved)
{
    require_kernel_frames();
    RUN_OK("sigwalk record --kernel -i 2ms -- dd if=/dev/urandom of=/dev/null bs=1M count=100");
    expect_kernel_under_read();
    RUN_OK("grep -q vfs_read sigwalk.data");
}

TEST(kernel, frames_are_there_from_outside_too)
{
    require_kernel_frames();
    RUN_OK("%s" RECORDER "--kernel 9>&- & recorder=$!;" AWAIT_SAMPLES(100) END_RECORDER "kill $pid",
           start("sh -c 'echo; exec dd if=/dev/urandom of=/dev/null bs=1M count=100000'"), "");
    expect_kernel_under_read();
}

/* `command` must fail with one line, which has the cause and the remedy. */
static void expect_refusal(const char *start_of_target, const char *command, const char *pattern)
{
    struct outcome outcome = run("%s set +e; %s", start_of_target, command);
    ASSERT_MSG(outcome.status != 0 && count_lines(outcome.err) == 1 &&
                   text_matches(outcome.err, pattern),
               "%s gave %d: %s", command, outcome.status, outcome.err);
    ASSERT_NE(run("test -e sigwalk.data").status, 0);
}

TEST(refusals, name_the_cause_and_the_remedy)
{
    const char *hung = start(TARGET "hung");
    expect_refusal("", "sigwalk record -p 4194305", "no running process 4194305.*ps -e");
    expect_refusal("", "sigwalk stack 4194305", "no running process 4194305.*ps -e");
    expect_refusal("", "sigwalk stack no-such-name", "no process is named 'no-such-name'");
    expect_refusal("", "sigwalk record -p '12 34'", "give one id");
    expect_refusal(hung, "sigwalk record $pid", "-p \\d+");
    expect_refusal(hung, "sigwalk record -e nativemem -p $pid", "start the program under");
    expect_refusal(hung, "sigwalk stack $(ls /proc/$pid/task | grep -vxm 1 $pid)",
                   "is a thread of process");
    expect_refusal(hung, BIN "without_perf sigwalk record --kernel -p $pid", "perf.*seccomp");
    expect_refusal("", BIN "without_perf sigwalk record --kernel true", "perf.*seccomp");
}

TEST(refusals, list_the_processes_that_share_a_name)
{
    struct outcome outcome =
        run("cp " TARGET "twin$$; %s ./twin$$ hung </proc/$pid/fd/0 >second 9>&- &"
            "await 'test -s second'; echo $pid; sigwalk record -p twin$$",
            start("./twin$$ hung"));
    ASSERT_NE(outcome.status, 0);
    ASSERT_MSG(
        text_matches(outcome.err, "2 processes are named.*\n.*PID.*\n(.*twin\\d+ hung\n){2}$"),
        "%s", outcome.err);
}

TEST(refusals, name_a_process_s_tracer)
{
    const char *traced =
        "/usr/bin/python3 -c 'import ctypes, os, sys\nchild = os.fork()\nif child:\n"
        " ctypes.CDLL(None).ptrace(0x4206, child, None, None)\n "
        "print(flush=True)\nsys.stdin.read()'";
    expect_refusal(start(traced), "sigwalk record -p $(pgrep -P $pid)",
                   "already traced by python3 .*detach");
}

TEST(refusals, name_a_32_bit_process)
{
    /* It writes a line and reads its input, with no libc. */
    if (run("echo '.globl _start; _start: mov $4, %%eax; mov $1, %%ebx; push $10; mov %%esp, %%ecx;"
            "mov $1, %%edx; int $0x80; mov $3, %%eax; dec %%ebx; int $0x80; mov $1, %%eax; int "
            "$0x80'"
            " | gcc -m32 -nostdlib -static -x assembler -o narrow - && ./narrow </dev/null")
            .status != 0)
        SKIP("this CPU does not run 32-bit x86 programs");
    expect_refusal(start("./narrow"), "sigwalk record -p $pid", "32-bit program.*64-bit build");
}

TEST(refusals, name_the_owner_of_another_user_s_process)
{
    if (geteuid() != 0)
        SKIP("this needs root, to be two users");
    expect_refusal(
        start(TARGET "hung"),
        "chmod 777 .; cp \"$BUILD\"/bin/sigwalk .; setpriv --reuid 65534 ./sigwalk stack $pid",
        "belongs to user 0: run sigwalk as");
}
