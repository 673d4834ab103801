#include "options/file_name.h"
#include "options/options.h"
#include "shell.h"

#include <stdlib.h>
#include <string.h>

static char error[OPTION_ERROR_SIZE];

static struct options parsed(const char *text)
{
    struct options options;
    options_init(&options);
    ASSERT_MSG(options_parse(&options, text, error) && options_check(&options, error), "%s: %s",
               text, error);
    return options;
}

static const char *refusal_of(const char *text)
{
    struct options options;
    options_init(&options);
    ASSERT_MSG(!options_parse(&options, text, error) || !options_check(&options, error),
               "%s was accepted", text);
    return error;
}

TEST(options, an_interval_means_the_same_however_it_is_typed)
{
    const char *spellings[] = {"",
                               "interval=10ms",
                               "interval=10 ms",
                               "interval=10MS",
                               "interval=0.01s",
                               "interval=.01 Seconds",
                               "interval=10000\xc2\xb5s",
                               "interval=10000000",
                               "interval=10_000us",
                               " Interval = 10ms ,\r\n"};
    for (size_t i = 0; i < sizeof spellings / sizeof spellings[0]; i++)
        ASSERT_EQ(parsed(spellings[i]).interval_ns, 10000000);
}

TEST(options, refusals_name_the_cause)
{
    ASSERT_CONTAINS(refusal_of("interval=fast"), "'fast' is not a time");
    ASSERT_CONTAINS(refusal_of("interval=1.2.3ms"), "is not a time");
    ASSERT_CONTAINS(refusal_of("interval=99999999999999999999s"), "is not a time");
    ASSERT_CONTAINS(refusal_of("interval=1ns"), "from 10us to 1h");
    ASSERT_CONTAINS(refusal_of("interval=4"), "needs a unit");
    ASSERT_CONTAINS(refusal_of("interval"), "needs a value");
    ASSERT_CONTAINS(refusal_of("depth=1.5"), "not a whole number");
    ASSERT_CONTAINS(refusal_of("event=cycles,interval=1ms"), "give a period");
    ASSERT_CONTAINS(refusal_of("event=cycles,period=10"), "at least 100000");
    ASSERT_CONTAINS(refusal_of("event=malloc"),
                    "unknown event 'malloc'; the events are cpu, wall,");
    ASSERT_CONTAINS(refusal_of("nativemem=10ms"), "'10ms' is not a size");
    ASSERT_CONTAINS(refusal_of("alloc=2g"), "at most 1g");
    ASSERT_CONTAINS(refusal_of("lock=1mb"), "'1mb' is not a time");
    ASSERT_CONTAINS(refusal_of("cstack=dwarf"), "'cstack' is an option of async-profiler");
    ASSERT_CONTAINS(refusal_of("signal=11"), "has another use");
    ASSERT_CONTAINS(refusal_of("loop=500ms,file=%t"), "needs %n");
    ASSERT_CONTAINS(refusal_of(text_of("file=%05000d", 0)), "longer than");
    ASSERT_LACKS(refusal_of("x\n\033[2Jy=1"), "\033");
}

TEST(options, async_profilers_string_is_understood)
{
    struct options options = parsed("start,event=cpu,wall,loop=1m,file=profile_%p.jfr");
    ASSERT_EQ(options.wall_ns, 10000000);
    ASSERT_EQ(options.loop_ns, 60000000000);
    ASSERT_STREQ(options_report_format(&options), "jfr");

    options = parsed("event=itimer,jstackdepth=100,timeout=30,collapsed,file=out");
    ASSERT_STREQ(options.event, "cpu");
    ASSERT_EQ(options.depth, 100);
    ASSERT_EQ(options.duration_ns, 30000000000);
    ASSERT_STREQ(options_report_format(&options), "collapsed");
    ASSERT_EQ(parsed("event=page-faults,interval=50").period, 50);
}

TEST(options, a_size_means_the_same_however_it_is_typed)
{
    const char *spellings[] = {"", "=512k", "=512K", "=512 KB", "=512KiB", "=524288", "=0.5m"};
    for (size_t i = 0; i < sizeof spellings / sizeof spellings[0]; i++)
        ASSERT_EQ(parsed(text_of("nativemem%s", spellings[i])).nativemem_bytes, 524288);
}

TEST(options, any_set_of_events_goes_together)
{
    struct options options = parsed("event=cpu,alloc=512k,live,lock=10ms,nativemem=1m,file=a.jfr");
    ASSERT_STREQ(options.event, "cpu");
    ASSERT_TRUE(options.live);
    ASSERT_EQ(options.alloc_bytes, 524288);
    ASSERT_EQ(options.lock_ns, 10000000);
    ASSERT_EQ(options.nativemem_bytes, 1048576);
    ASSERT_EQ(options.nativelock_ns, 0);

    options = parsed("nativelock=2ms,event=faults\\, NativeLock,cs,event=wall,event=live");
    ASSERT_STREQ(options.event, "cpu,page-faults,context-switches");
    ASSERT_EQ(options.nativelock_ns, 2000000);
    ASSERT_EQ(options.alloc_bytes, 524288);

    ASSERT_STREQ(parsed("nativemem=1m").event, "");
    ASSERT_STREQ(parsed("nativemem=1m,interval=1ms").event, "cpu");
    ASSERT_EQ(parsed("event=lock,interval=5ms").lock_ns, 5000000);
    ASSERT_EQ(parsed("event=alloc,interval=2m").alloc_bytes, 2097152);
}

TEST(options, the_longest_wall_interval_is_kept)
{
    ASSERT_EQ(parsed("wall=1h").wall_ns, 3600000000000);
}

TEST(options, any_file_name_survives_the_trip_to_a_child)
{
    static char text[OPTIONS_STRING_SIZE], again[OPTIONS_STRING_SIZE];
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        struct options options = parsed("event=wall,interval=3ms,reads=probe,append,delay=2s");
        for (size_t i = 0; i < 8; i++)
            options.file[i] = "a,\\= %\t\xc3"[rand_r(&seed) % 8];
        options.file[8] = '\0';
        options_format(&options, text);
        struct options copy = parsed(text);
        ASSERT_STREQ(copy.file, options.file);
        options_format(&copy, again);
        ASSERT_STREQ(again, text);
    }
}

TEST(file_name, patterns_expand)
{
    char path[PATH_MAX];
    ASSERT_TRUE(
        pattern_expand("%p_%t_%n_100%%_%x%", &(struct name_values){42, 1709251199, 7}, path));
    ASSERT_STREQ(path, "42_20240229-235959_7_100%_%x%");
    ASSERT_FALSE(pattern_has("100%%p", "p"));
}
