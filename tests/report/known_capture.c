#include "known_capture.h"

#include "capture/write/chunk.h"
#include "shell.h"

#include <fcntl.h>
#include <sigwalk/frame.h>
#include <stdarg.h>
#include <unistd.h>

enum { PID = 100, PERIOD_NS = 10000000, SPACING_US = 20000 };
enum name { MAIN = 1, PARSE, GET, RUN, WALK, STUB };
enum context { LOGIN = 1, PLAIN, WORKER, ASLEEP };

static struct chunk chunk;

/* Each letter of `fields` takes an argument: n an int, w a uint64_t, s a string. */
static void put_record(enum record_tag tag, const char *fields, ...)
{
    va_list arguments;
    va_start(arguments, fields);
    chunk_begin_record(&chunk, tag);
    for (; *fields; fields++) {
        if (*fields == 's')
            chunk_put_string(&chunk, va_arg(arguments, const char *));
        else
            chunk_put_number(&chunk, *fields == 'n' ? va_arg(arguments, unsigned)
                                                    : va_arg(arguments, uint64_t));
    }
    chunk_end_record(&chunk);
    va_end(arguments);
}

static void put_node(int node, int parent, enum sigwalk_frame_kind kind, enum name name, int line)
{
    const int zigzag_of_7 = 14;
    put_record(RECORD_STACK, "nnnnnnn", node, parent, 1, kind, name, zigzag_of_7, line);
}

static void put_samples(int count, enum context context, int node, bool first)
{
    for (int i = 0; i < count; i++, first = false) {
        chunk_put_byte(&chunk, RECORD_SAMPLE);
        chunk_put_number(&chunk, context);
        chunk_put_number(&chunk, node);
        chunk_put_signed(&chunk, first ? SPACING_US / 2 : SPACING_US);
        chunk_put_signed(&chunk, first ? PERIOD_NS : 0);
    }
}

static void put_stacks(const char *stub)
{
    put_record(RECORD_NAME, "nssss", MAIN, "App", "main", "([Ljava/lang/String;)V", "App.java");
    put_record(RECORD_NAME, "nssss", PARSE, "App", "parse", "(I)V", "App.java");
    put_record(RECORD_NAME, "nssss", GET, "java.util.HashMap", "get",
               "(Ljava/lang/Object;)Ljava/lang/Object;", "HashMap.java");
    put_record(RECORD_NAME, "nssss", RUN, "Worker", "run", "()V", "Worker.java");
    put_record(RECORD_NAME, "nssss", WALK, "Worker", "walk", "()V", "Worker.java");
    put_record(RECORD_NAME, "nssss", STUB, "", stub, "", "");
    put_node(1, 0, SIGWALK_FRAME_INTERPRETED, MAIN, 10);
    put_node(2, 1, SIGWALK_FRAME_OPTIMIZED, PARSE, 20);
    put_node(3, 2, SIGWALK_FRAME_INLINED, GET, 556);
    put_node(4, 1, SIGWALK_FRAME_BASELINE, PARSE, 21);
    put_node(5, 0, SIGWALK_FRAME_INTERPRETED, RUN, 30);
    put_node(6, 5, SIGWALK_FRAME_OPTIMIZED, WALK, 40);
    put_node(7, 6, SIGWALK_FRAME_OPTIMIZED, WALK, 41);
    put_node(8, 7, SIGWALK_FRAME_OPTIMIZED, GET, 557);
    put_record(RECORD_TRUNCATION, "ns", 9, "no_cfi");
    put_node(10, 9, SIGWALK_FRAME_STUB, STUB, 0);
}

void write_known_capture(struct known_capture how)
{
    static char memory[1 << 16];
    const char *odd = how.odd_text, *worker = odd ? odd : "worker";
    const uint64_t start_ns = 1700000000ULL * 1000000000;
    chunk_init(&chunk, memory, sizeof memory);
    put_record(RECORD_PROCESS, "nwnnsss", 1, start_ns, 62, 3, "java", "-jar",
               odd ? odd : "app.jar");
    put_record(RECORD_METRIC, "nssn", 1, "cpu", "nanoseconds", PERIOD_NS);
    put_record(RECORD_CONTEXT, "nnnnsnss", LOGIN, 1, 0, 101, "main", 1, "request", "login");
    put_record(RECORD_CONTEXT, "nnnnsn", PLAIN, 1, 0, 101, "main", 0);
    put_record(RECORD_CONTEXT, "nnnnsn", WORKER, 1, 0, 102, worker, 0);
    if (odd)
        put_record(RECORD_NOTE, "s", odd);
    put_stacks(odd ? odd : "itable stub");
    put_samples(60, LOGIN, 3, true);
    put_samples(20, PLAIN, 4, false);
    put_samples(15, WORKER, 8, false);
    put_samples(5, WORKER, 10, false);
    if (how.with_wall_time) {
        put_record(RECORD_METRIC, "nssn", 2, "off-cpu", "nanoseconds", PERIOD_NS);
        put_record(RECORD_CONTEXT, "nnnnsn", ASLEEP, 2, 0, 102, worker, 0);
        put_samples(50, ASLEEP, 5, false);
    }
    put_record(RECORD_COUNTERS, "nnnn", 3, 0, 0, 0);
    put_record(RECORD_END, "n", (how.with_wall_time ? 150 : 100) * SPACING_US);

    int fd = open(text_of("%s/sigwalk.data", scratch_dir()), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    ASSERT_EQ(chunk_write(&chunk, fd, PID, 1, 0), 0);
    close(fd);
}
