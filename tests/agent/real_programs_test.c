/* The distribution's own stripped programs: whole stacks, the same output, and time that adds up.
 */
#include "common.h"

#include <stdio.h>

/* The kernel's charge comes from a shell that is not profiled, and that waits for nothing else. */
static void check_time_adds_up(const char *command)
{
    const char *charged =
        RUN_OK("TIMEFORMAT='%%3U %%3S'; { time SIGWALK_OPTIONS=interval=4ms " PRELOAD
               "%s >profiled 2>errors; } 2>&1",
               command);
    double user, system;
    ASSERT_EQ(sscanf(charged, "%lf %lf", &user, &system), 2);
    double charged_ns = (user + system) * 1e9;
    ASSERT_WITHIN(stat_of("", "cpu_ns"), 0.97 * charged_ns, 1.03 * charged_ns);
}

static void check_program(const char *command)
{
    check_time_adds_up(command);
    RUN_OK("%s | cmp - profiled && test ! -s errors", command);
    ASSERT_GE(stat_of("", "samples"), 30);
    /* The compiler calls GMP, whose assembly has no CFI, so its callers must be guessed. */
    const char *flawed = "^\\[truncated|_\\[\\?\\](?!;(__gmpn_|libgmp\\.so))";
    ASSERT_MSG(stack_share(collapsed("--kinds --value samples"), flawed) <= 0.001, "%s",
               RUN_OK("sigwalk report -f collapsed --kinds | grep -P '%s'", flawed));
}

TEST(real, python3)
{
    check_program(
        "/usr/bin/python3 -c 'import json, re, zlib\n"
        "for i in range(40): t = json.dumps([{\"k\": str(j) * 3} for j in range(10000)]); "
        "print(zlib.crc32(re.sub(\"1+\", \"x\", t).encode()), len(json.loads(t)))'");
    ASSERT_SHARE(collapsed(""), "^_start;__libc_start_main;.*;Py_BytesMain;", 0.9);
    ASSERT_SHARE(collapsed(""), ";<module> \\(<string>\\)", 0.8);
}

TEST(real, sqlite3)
{
    check_program(
        "/usr/bin/sqlite3 :memory: 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 "
        "FROM n WHERE i < 900000) SELECT hex(i % 97), sum(i) FROM n GROUP BY 1'");
    ASSERT_SHARE(collapsed(""), ";sqlite3_step;", 0.9);
}

TEST(real, xz_with_two_threads)
{
    RUN_OK("seq 400000 >numbers");
    check_program("/usr/bin/xz -T2 --block-size=500k -c numbers");
    ASSERT_GE(stat_of("", "threads"), 2);
    ASSERT_SHARE(collapsed(""), ";liblzma\\.so[.0-9]*\\+0x", 0.8);
}

/* The kernel takes some 7 ms to free a compiler's memory, after any clock can be read. A compile
 * must be long for that to be a small part of it. */
TEST(real, a_gxx_compile)
{
    write_text("input.cpp", "#include <regex>\n"
                            "bool f(const char *s) { return regex_match(s, std::regex(s)); }\n");
    check_program("g++ -O2 -S -o - input.cpp");
    ASSERT_GE(stat_of("", "processes"), 2);
}

TEST(time_adds_up, across_execs)
{
    check_time_adds_up(HOST("exec_chain"));
}

TEST(time_adds_up, across_forks)
{
    check_time_adds_up("sh -c '(" WORK " compute 300); " WORK " compute 300; :'");
}

TEST(time_adds_up, with_threads_shorter_than_the_interval)
{
    check_time_adds_up(HOST("short_threads"));
}
