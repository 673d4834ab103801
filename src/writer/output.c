#include "writer/output.h"

#include "options/file_name.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "writer/convert.h"
#include "writer/descriptor.h"
#include "writer/lending.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The owner of a shared name must have moved the old file away before the others open it. */
#define FOLLOWER_DELAY_NS (200 * NS_PER_MS)

static const struct sampler_setup *setup;
static struct encoder *encoder;
static const char *format;
static uint64_t loop_number;
static char report_path[PATH_MAX], capture_path[PATH_MAX];

static bool is_per_process(void)
{
    return pattern_has(setup->options.file, "p");
}

static bool owns_file(void)
{
    return is_per_process() || setup->options.owner == (uint64_t)getpid();
}

/* Loops count from the start of the whole tree, so that its processes agree on the names. */
static uint64_t loop_start_ns(uint64_t number)
{
    return setup->options.since_ns + setup->options.delay_ns + number * setup->options.loop_ns;
}

static uint64_t real_time_of(uint64_t monotonic_ns)
{
    struct timespec real, monotonic;
    /* Both coarse clocks change at the same tick, so every process finds the same difference. */
    do {
        clock_gettime(CLOCK_MONOTONIC_COARSE, &monotonic);
        clock_gettime(CLOCK_REALTIME_COARSE, &real);
    } while (read_clock(CLOCK_MONOTONIC_COARSE) != nanoseconds_of(monotonic));
    return monotonic_ns + nanoseconds_of(real) - nanoseconds_of(monotonic);
}

static bool name_files(void)
{
    const struct options *options = &setup->options;
    uint64_t now = read_clock(CLOCK_MONOTONIC), first = loop_start_ns(0);
    loop_number = options->loop_ns && now > first ? (now - first) / options->loop_ns : 0;
    struct name_values values = {
        (uint64_t)getpid(), real_time_of(loop_start_ns(loop_number)) / NS_PER_SECOND, loop_number};
    if (!pattern_expand(options->file, &values, report_path))
        return false;
    int length = !format            ? snprintf(capture_path, PATH_MAX, "%s", report_path)
                 : options->loop_ns ? snprintf(capture_path, PATH_MAX, "%s.%" PRIu64 ".data",
                                               report_path, loop_number)
                                    : snprintf(capture_path, PATH_MAX, "%s.data", report_path);
    return length < PATH_MAX;
}

/* A name made from a pattern may be left from an earlier run, or be in use by this one. */
static bool is_from_earlier_run(void)
{
    struct stat status;
    return pattern_has(setup->options.file, "ptn") && stat(capture_path, &status) == 0 &&
           nanoseconds_of(status.st_mtim) + 20 * NS_PER_MS < real_time_of(setup->options.since_ns);
}

static int open_file(bool is_new)
{
    int fd = open_capture(capture_path, is_new || is_from_earlier_run());
    if (fd < 0 && setup->options.lender) {
        int borrowed = borrow_from_record(setup->options.lender);
        fd = borrowed < 0 ? fd : borrowed;
    }
    if (fd >= 0)
        descriptor_replace(fd);
    return fd < 0 ? fd : 0;
}

int output_open(const struct sampler_setup *new_setup, bool is_child, char error[OPTION_ERROR_SIZE])
{
    setup = new_setup;
    encoder_destroy(encoder);
    encoder = NULL;
    if (!setup->options.file[0])
        return 0;
    format = setup->converter ? options_report_format(&setup->options) : NULL;

    int result = name_files() ? open_file(!is_child && !setup->options.append) : -ENAMETOOLONG;
    if (result != 0 && is_child && descriptor_get() >= 0)
        result = 0;
    if (result == 0 && !(encoder = encoder_create(capture_path)))
        result = -ENOMEM;
    if (result != 0) {
        option_error(error, "cannot write %.160s: %s", report_path, strerror(-result));
        descriptor_replace(-1);
    }
    return result;
}

struct encoder *output_encoder(void)
{
    if (!encoder)
        return NULL;
    if (descriptor_get() < 0 && open_file(false) == 0)
        descriptor_move_aside();
    encoder_use_descriptor(encoder, descriptor_get());
    return encoder;
}

const char *output_path(void)
{
    return encoder ? capture_path : NULL;
}

uint64_t output_next_rotation(void)
{
    if (!encoder || !setup->options.loop_ns)
        return UINT64_MAX;
    bool follows = !format && !owns_file() && !pattern_has(setup->options.file, "tn");
    return loop_start_ns(loop_number + 1) + (follows ? FOLLOWER_DELAY_NS : 0);
}

static void start_conversion(bool is_shared)
{
    if (encoder && format && owns_file())
        convert_start(setup->converter, capture_path, format, report_path, is_shared);
}

void output_rotate(void)
{
    start_conversion(!is_per_process());
    bool reuses_name = !format && !pattern_has(setup->options.file, "tn");
    int result = name_files() ? open_file(reuses_name && owns_file()) : -ENAMETOOLONG;
    if (result != 0)
        notes_add("cannot write %.300s (%s), so the file before it goes on", capture_path,
                  strerror(-result));
    descriptor_move_aside();
    struct encoder *next = encoder_create(capture_path);
    if (next) {
        encoder_destroy(encoder);
        encoder = next;
    }
}

void output_convert(void)
{
    start_conversion(false);
    convert_reap(true);
}

void output_close(void)
{
    encoder_destroy(encoder);
    encoder = NULL;
    descriptor_replace(-1);
}
