#include "made_capture.h"
#include "profile/finish.h"
#include "report/report.h"
#include "stacks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <zlib.h>

/* Four chunks: the definitions, a sample, a callee's definition, and samples that use all. */
static void make_chunks(size_t ends[4])
{
    struct made *made = made_open("sigwalk.data", 7, "host", 0);
    uint32_t root = made_stack(made, "main"), lost = 0;
    for (size_t i = 0; i < 4; i++) {
        if (i == 2)
            lost = made_method(made, root, "lost", SIGWALK_FRAME_BASELINE, 0, 1);
        if (i == 3)
            made_sample(made, made_method(made, lost, "leaf", SIGWALK_FRAME_BASELINE, 0, 1), 9,
                        100);
        made_sample(made, root, i, 1 << i);
        made_flush(made);
        read_file("sigwalk.data", &ends[i]);
    }
    made_close(made);
}

TEST(damage, a_torn_capture_gives_its_whole_chunks)
{
    size_t ends[4];
    make_chunks(ends);
    size_t cuts[] = {ends[1] + 1, ends[1] + sizeof(struct chunk_header), ends[2] - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
        struct outcome torn =
            run("head -c %zu sigwalk.data | sigwalk report - -f collapsed", cuts[i]);
        ASSERT_EQ(torn.status, 0);
        ASSERT_STREQ(torn.out, "main 3\n");
        ASSERT_CONTAINS(torn.err, "warning: standard input is torn");
    }
}

TEST(damage, later_samples_keep_their_weight_and_the_frames_still_defined)
{
    size_t ends[4], size;
    make_chunks(ends);
    char *bytes = read_file("sigwalk.data", &size);
    bytes[ends[2] - 1] ^= 1;
    write_file("middle", bytes, size);
    struct outcome middle = run("sigwalk report middle -f collapsed");
    ASSERT_STREQ(middle.out, "[truncated:damaged];leaf 100\nmain 11\n");
    ASSERT_CONTAINS(middle.err, text_of("is damaged: skipped %zu bytes", ends[2] - ends[1]));

    memset(bytes, 'x', 8);
    write_file("start", bytes, size);
    ASSERT_STREQ(RUN_OK("sigwalk report start -f collapsed"),
                 "[truncated:damaged] 10\n[truncated:damaged];leaf 100\n");
}

TEST(damage, an_unusable_file_is_told_for_what_it_is)
{
    static const char *const cases[][2] = {
        {": >file", "file is empty"},
        {"cp /bin/true file", "not a sigwalk capture: it is a program"},
        {"printf 'PERFILE2\\0' >file", "it is a perf.data file"},
        {"gzip <sigwalk.data >file", "it is a gzip file"},
        {"head -c 999 /dev/zero >file", "binary data of another kind"},
        {"head -c 30 sigwalk.data >file", "it is cut short"},
        {"printf '\\x89SWK\\3\\0%30s' >file", "newer sigwalk: its format is version 3"},
        {"mkdir file", "Is a directory"},
        {":", "No such file"},
    };
    make_chunks((size_t[4]){0});
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct outcome outcome = run("rm -rf file; %s; sigwalk report file", cases[i][0]);
        ASSERT_EQ(outcome.status, 1);
        ASSERT_CONTAINS(outcome.err, cases[i][1]);
    }
}

TEST(damage, unknown_records_and_trailing_fields_are_skipped)
{
    struct made *made = made_open("sigwalk.data", 7, "host", 0);
    made_numbers(made, 100, (uint64_t[]){1, 2, 3}, 3);
    made_numbers(made, RECORD_COUNTERS, (uint64_t[]){0, 77, 0, 0, 5, 6}, 6);
    made_sample(made, made_stack(made, "main"), 0, 1);
    made_close(made);
    struct outcome stats = run("sigwalk stats --json");
    ASSERT_STREQ(stats.err, "");
    ASSERT_EQ(json_integer(stats.out, "walk_ns"), 77);
    ASSERT_EQ(json_integer(stats.out, "samples"), 1);
}

TEST(damage, a_file_of_false_headers_is_refused_in_linear_time)
{
    enum { COUNT = 200000 };
    struct chunk_header *headers = calloc(COUNT, sizeof *headers);
    for (size_t i = 0; i < COUNT; i++)
        headers[i] = (struct chunk_header){CAPTURE_MAGIC, 1, .payload_size = 1 << 21};
    write_file("sigwalk.data", headers, COUNT * sizeof *headers);
    free(headers);
    ASSERT_CONTAINS(run("ulimit -t 20; sigwalk report").err, "none of it is intact");
}

static void reseal(uint8_t *bytes, size_t size)
{
    struct chunk_header header;
    for (size_t at = 0; at + sizeof header <= size; at += sizeof header + header.payload_size) {
        memcpy(&header, bytes + at, sizeof header);
        if (header.payload_size > size - at - sizeof header)
            return;
        header.checksum = crc32(crc32(0, bytes + at, offsetof(struct chunk_header, checksum)),
                                bytes + at + sizeof header, header.payload_size);
        memcpy(bytes + at, &header, sizeof header);
    }
}

static char *make_every_record(size_t *size)
{
    RUN_OK("echo 'void f(void) {}' | gcc -g -shared -o lib.so -x c -");
    struct made *made = made_open("sigwalk.data", 7, "host", 5);
    uint64_t module = made_module(made, "lib.so");
    made_numbers(made, RECORD_EXPORTS, (uint64_t[]){module, 1, 16, 16, 1, 'g'}, 6);
    made_context(made, SIGWALK_SAMPLE_TAKEN, 8, "worker", (const char *[]){"key", "value", NULL});
    uint32_t root = made_native(made, made_truncation(made, "no_cfi"), 0, 99, 0);
    made_sample(made, made_native(made, root, module, address_of("lib.so", "f"), 1), 1, 10);
    made_sample(made, made_stack(made, "A.b A.c"), 2000, 20);
    made_numbers(made, RECORD_BRANCHES, (uint64_t[]){8, 1, 0, module, 17, 0, module, 18}, 8);
    made_numbers(made, RECORD_COUNTERS, (uint64_t[]){1, 2, 3, 4}, 4);
    made_numbers(made, RECORD_NOTE, (uint64_t[]){1, 'n'}, 2);
    made_numbers(made, RECORD_END, (uint64_t[]){3000, 0}, 2);
    made_close(made);

    const char *paths[] = {text_of("%s/sigwalk.data", scratch_dir()), NULL};
    struct profile_request request = {0};
    struct profile *profile = profile_load(paths, &request, NULL);
    ASSERT_TRUE(profile_save_symbols(profile, paths[0], NULL));
    profile_free(profile);
    RUN_OK("rm lib.so");
    return read_file(paths[0], size);
}

TEST(damage, mutated_records_with_valid_checksums_still_add_up)
{
    size_t size, loaded = 0;
    const char *original = make_every_record(&size);
    const char *paths[] = {text_of("/proc/self/fd/%d", memfd_create("mutant", 0)), NULL};
    struct profile_request request = {.detail = DETAIL_THREADS | DETAIL_LABELS | DETAIL_TIMELINE};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    FILE *sink = fopen("/dev/null", "w");
    for (int round = 0; round < 2000; round++) {
        g_autofree uint8_t *bytes = g_memdup2(original, size);
        for (int i = round % 8; i >= 0; i--)
            bytes[g_rand_int(random) % size] = g_rand_int(random);
        reseal(bytes, size);
        write_file(paths[0], bytes, size);
        struct profile *profile = profile_load(paths, &request, NULL);
        if (!profile)
            continue;
        const struct totals *totals = &profile->totals;
        ASSERT_EQ(totals->complete + totals->guessed + totals->truncated, totals->samples);
        const char *formats[] = {"text", "tree", "collapsed"};
        struct report_options options = {.by = round % (BY_LINE + 1)};
        ASSERT_TRUE(report_format_named(formats[round % 3])->write(profile, &options, sink, NULL));
        profile_free(profile);
        loaded++;
    }
    fclose(sink);
    ASSERT_GT(loaded, 1800);
}
