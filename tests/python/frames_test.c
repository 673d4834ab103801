#include "python.h"

#include <string.h>

#define SPIN                                                                                       \
    "import time\n"                                                                                \
    "def spin():\n"                                                                                \
    "    end = time.process_time() + 0.4\n"                                                        \
    "    while time.process_time() < end: sum(range(999))\n"

/* Records the script as app.py, and gives its collapsed stacks. */
static const char *profile(const char *flags, const char *script, const char *value)
{
    write_text("app.py", script);
    return RUN_OK("sigwalk record %s -- " PYTHON
                  " app.py && sigwalk report -f collapsed --value %s",
                  flags, value);
}

TEST(oracle, agrees_with_the_interpreters_own_trace)
{
    ASSERT_CONTAINS(
        RUN_OK(PYTHON " " PROGRAMS "/oracle.py $BUILD/tests/lib/libpython_oracle.so 600"),
        " 0 wrong");
}

TEST(fuzz, survives_damaged_frames_in_a_live_process)
{
    struct outcome outcome =
        run("sigwalk fuzz --mutations 100 -- " PYTHON " " PROGRAMS "/pressure.py 2 2");
    ASSERT_MSG(outcome.status == 0, "%s", outcome.err);
    ASSERT_CONTAINS(outcome.out, "pressure ok");
    ASSERT_CONTAINS(outcome.err, "bad_method");
}

TEST(frames, of_a_real_program_are_whole)
{
    require_perf_event("task-clock");
    const char *stats = RUN_OK("sigwalk record -e task-clock -i 500us -- " PYTHON " " PROGRAMS
                               "/library.py 2 && sigwalk stats --json");
    int64_t samples = json_integer(stats, "samples");
    int64_t flawed = samples - json_integer(stats, "complete");
    ASSERT_MSG(samples >= 500 && flawed * 200 <= samples, "%s", stats);
}

TEST(frames, under_plain_preload)
{
    write_text("app.py", SPIN "spin()");
    ASSERT_SHARE(RUN_OK("LD_PRELOAD=$AGENT " PYTHON " app.py && sigwalk report -f collapsed"),
                 "^_start;.*;<module> \\(app.py\\);(.*;)?spin \\(app.py\\)", 0.7);
}

TEST(frames, in_a_forked_child)
{
    ASSERT_SHARE(profile("", SPIN "import os\nos.wait() if os.fork() else spin()", "cpu"),
                 ";spin \\(app.py\\)", 0.7);
}

TEST(frames, of_deep_recursion)
{
    ASSERT_SHARE(profile("", SPIN "def down(n): down(n - 1) if n else spin()\ndown(99)", "cpu"),
                 "<module> [^(]*\\(app.py\\)([^(]*;down \\(app.py\\)){100}[^(]*;spin ", 0.7);
}

TEST(frames, of_a_sleeping_thread)
{
    const char *script = "import threading, time\n"
                         "def nap(): time.sleep(1.5)\n"
                         "threading.Thread(target=nap).start()\n";
    ASSERT_SHARE(profile("-e wall", script, "wall"), "\\(threading.py\\);(.*;)?nap \\(app.py\\);",
                 0.2);
    ASSERT_CONTAINS(RUN_OK("sigwalk report --value wall --by thread"), "Thread-1");
}

/* Each thread keeps its attributes in another way. They all wait for the script's input to end. */
#define NAMED_THREADS                                                                              \
    "import sys, threading, time, zlib\n"                                                          \
    "class Early(threading.Thread):\n"                                                             \
    "    def __init__(self, count, **rest):\n"                                                     \
    "        for i in range(count): setattr(self, f'own{i}', i)\n"                                 \
    "        super().__init__(**rest)\n"                                                           \
    "class Slotted(threading.Thread): __slots__ = ('extra',)\n"                                    \
    "def work():\n"                                                                                \
    "    while time.thread_time() < 0.1: zlib.compress(bytes(9999))\n"                             \
    "    ready.wait()\n"                                                                           \
    "    done.wait()\n"                                                                            \
    "threads = [threading.Thread(target=work, name='plain, and over 15 bytes'),\n"                 \
    "           Early(3, target=work, name='subclass'), Early(40, target=work, name='crowded'),\n" \
    "           Slotted(target=work, name='slotted'), threading.Thread(target=work, "              \
    "name='old')]\n"                                                                               \
    "vars(threads[-1])['_name'] = 'renamed é名'\n"                                               \
    "ready, done = threading.Barrier(6), threading.Event()\n"                                      \
    "for thread in threads: thread.start()\n"                                                      \
    "ready.wait()\n"                                                                               \
    "print(flush=True)\n"                                                                          \
    "sys.stdin.read()\n"                                                                           \
    "done.set()\n"

static void expect_thread_names(const char *text)
{
    static const char *const names[] = {"plain, and over 15 bytes", "subclass", "crowded",
                                        "slotted", "renamed é名"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        ASSERT_CONTAINS(text, names[i]);
}

TEST(threads, have_their_python_names_in_every_kind_of_sample)
{
    write_text("app.py", NAMED_THREADS);
    static const char *const events[] = {"cpu", "nativemem"};
    for (size_t i = 0; i < 2; i++)
        expect_thread_names(RUN_OK("sigwalk record -e %s -- " PYTHON " app.py </dev/null &&"
                                   "sigwalk report --by thread",
                                   events[i]));
}

TEST(threads, have_their_python_names_from_outside)
{
    write_text("app.py", NAMED_THREADS);
    require_tracing();
    expect_thread_names(
        RUN_OK("%s sigwalk stack $pid; " STOP_SERVER, start_server(PYTHON " app.py")));
}

TEST(frames, of_an_allocation_and_a_lock_wait)
{
    const char *script = "import ctypes, threading, time\n"
                         "libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(64)\n"
                         "def grow(): return [libc.malloc(1 << 20) for _ in range(200)]\n"
                         "def wait(): libc.pthread_mutex_lock(mutex)\n"
                         "grow()\n"
                         "wait()\n"
                         "threading.Thread(target=wait).start()\n"
                         "time.sleep(1)\n"
                         "libc.pthread_mutex_unlock(mutex)\n";
    ASSERT_SHARE(profile("-e nativemem,nativelock", script, "nativemem --include app.py"),
                 ";grow \\(app.py\\);", 0.8);
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed --value nativelock"), ";wait \\(app.py\\);",
                 0.3);
}

TEST(frames, of_an_embedded_interpreter)
{
    write_text("app.py", SPIN "spin()");
    const char *collapsed = RUN_OK("sigwalk record -- $BUILD/tests/bin/python_embedder "
                                   "$(/usr/bin/python3 -c 'import sysconfig; "
                                   "print(sysconfig.get_config_var(\"INSTSONAME\"))') "
                                   "\"$(cat app.py)\" && sigwalk report -f collapsed");
    ASSERT_SHARE(collapsed, ";PyRun_SimpleString.*;<module> \\(<string>\\);spin \\(<string>\\)",
                 0.7);
}

TEST(names, of_one_function_in_two_files_stay_apart)
{
    RUN_OK("mkdir a b");
    write_text("a/work.py", SPIN);
    write_text("b/work.py", SPIN);
    const char *collapsed =
        profile("", "import a.work, b.work\na.work.spin()\nb.work.spin()\n", "cpu");
    ASSERT_SHARE(collapsed, ";spin \\(a/work.py\\)", 0.3);
    ASSERT_SHARE(collapsed, ";spin \\(b/work.py\\)", 0.3);
    ASSERT_CONTAINS(run("sigwalk annotate spin").err, "spin (a/work.py)");
    ASSERT_TRUE(text_matches(RUN_OK("sigwalk annotate 'spin (b/work.py)'"),
                             "% .* 4 +while time.process_time"));
}

TEST(names, may_be_long_or_not_ascii)
{
    const char *script = SPIN "import types\n"
                              "name = 'é名𠀀' + 'x' * 9999\n"
                              "changes = {'co_name': name, 'co_qualname': name}\n"
                              "code = spin.__code__\n"
                              "changes = {k: v for k, v in changes.items() if hasattr(code, k)}\n"
                              "code = code.replace(co_filename='\\udcff.py', **changes)\n"
                              "types.FunctionType(code, globals())()\n";
    ASSERT_SHARE(profile("", script, "cpu"), ";é名𠀀x{400,500}\\.\\.\\. \\(\xef\xbf\xbd.py\\)",
                 0.7);
}

static void check_refusal(const char *version, const char *warning)
{
    const char *starts[] = {"sigwalk record --", "LD_PRELOAD=$AGENT"};
    for (size_t i = 0; i < 2; i++) {
        RUN_OK("%s $BUILD/tests/bin/python_embedder $BUILD/tests/lib/libfalse_python_%s.so ''",
               starts[i], version);
        const char *warnings = RUN_OK("sigwalk stats 2>&1 | grep Python");
        ASSERT_EQ(count_lines(warnings), 1);
        ASSERT_MSG(text_matches(warnings, warning), "%s", warnings);
        ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed"), "^_start;.*;PyRun_SimpleString", 0.7);
    }
}

TEST(layout, that_cannot_be_confirmed_gets_one_warning_and_native_frames)
{
    check_refusal("030f00f0", "Python 3.15 .*only 3.9 to 3.14.*libfalse_python");
    check_refusal("030e00f0", "Python 3.14 .*table of offsets");
    check_refusal("030b00f0", "Python 3.11 .*not laid out as expected");
}
