#include "writer/output.h"

#include "capture/format.h"
#include "options/file_name.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/safe_open.h"
#include "writer/own_process.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(MAX_DEPTH_OPTION + 1 <= CAPTURE_MAX_DEPTH, "the deepest stack fits in a capture");

/* The owner of a shared name must have moved the old file away before the others open it. */
#define FOLLOWER_DELAY_NS (200 * NS_PER_MS)

static bool is_per_process(const struct output *output)
{
    return pattern_has(output->setup->options.file, "p");
}

static bool owns_file(const struct output *output)
{
    return is_per_process(output) || output->setup->options.owner == (uint64_t)getpid();
}

/* Loops count from the start of the whole tree, so that its processes agree on the names. */
static uint64_t loop_start_ns(const struct output *output, uint64_t number)
{
    return output->setup->options.since_ns + output->setup->options.delay_ns +
           number * output->setup->options.loop_ns;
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

static bool name_files(struct output *output)
{
    const struct options *options = &output->setup->options;
    uint64_t now = read_clock(CLOCK_MONOTONIC), first = loop_start_ns(output, 0);
    output->loop_number = options->loop_ns && now > first ? (now - first) / options->loop_ns : 0;
    struct name_values values = {(uint64_t)getpid(),
                                 real_time_of(loop_start_ns(output, output->loop_number)) /
                                     NS_PER_SECOND,
                                 output->loop_number};
    if (!pattern_expand(options->file, &values, output->report_path))
        return false;
    int length = !output->format
                     ? snprintf(output->capture_path, PATH_MAX, "%s", output->report_path)
                 : options->loop_ns
                     ? snprintf(output->capture_path, PATH_MAX, "%s.%" PRIu64 ".data",
                                output->report_path, output->loop_number)
                     : snprintf(output->capture_path, PATH_MAX, "%s.data", output->report_path);
    return length < PATH_MAX;
}

/* A name made from a pattern may be left from an earlier run, or be in use by this one. */
static bool is_from_earlier_run(const struct output *output)
{
    struct stat status;
    return pattern_has(output->setup->options.file, "ptn") &&
           stat(output->capture_path, &status) == 0 &&
           nanoseconds_of(status.st_mtim) + 20 * NS_PER_MS <
               real_time_of(output->setup->options.since_ns);
}

static int open_file(struct output *output, bool is_new)
{
    int fd = open_capture(output->capture_path, is_new || is_from_earlier_run(output));
    if (fd >= 0)
        descriptor_replace(&output->descriptor, fd);
    return fd < 0 ? fd : 0;
}

/* The old one is forgotten first, or the child of a fork just now would unmap it a second time. */
static void replace_encoder(struct output *output, struct encoder *next)
{
    struct encoder *old = output->encoder;
    output->encoder = next;
    encoder_destroy(old);
}

int output_open(struct output *output, const struct recording_setup *setup, bool is_child,
                char error[OPTION_ERROR_SIZE])
{
    output->setup = setup;
    replace_encoder(output, NULL);
    if (!output->setup->options.file[0])
        return 0;
    output->format =
        output->setup->converter ? options_report_format(&output->setup->options) : NULL;

    int result = name_files(output) ? open_file(output, !is_child && !output->setup->options.append)
                                    : -ENAMETOOLONG;
    if (result != 0 && is_child && descriptor_get(&output->descriptor) >= 0)
        result = 0;
    if (result == 0 && !(output->encoder = own_encoder_create(output->capture_path)))
        result = -ENOMEM;
    if (result != 0) {
        option_error(error, "cannot write %.160s: %s", output->report_path,
                     open_error_text(result));
        descriptor_replace(&output->descriptor, -1);
    }
    return result;
}

struct encoder *output_encoder(struct output *output)
{
    if (!output->encoder)
        return NULL;
    if (descriptor_get(&output->descriptor) < 0 && open_file(output, false) == 0)
        descriptor_move_aside(&output->descriptor);
    encoder_use_descriptor(output->encoder, descriptor_get(&output->descriptor));
    return output->encoder;
}

const char *output_path(const struct output *output)
{
    return output->encoder ? output->capture_path : NULL;
}

uint64_t output_next_rotation(const struct output *output)
{
    if (!output->encoder || !output->setup->options.loop_ns)
        return UINT64_MAX;
    bool follows =
        !output->format && !owns_file(output) && !pattern_has(output->setup->options.file, "tn");
    return loop_start_ns(output, output->loop_number + 1) + (follows ? FOLLOWER_DELAY_NS : 0);
}

static void start_conversion(struct output *output, bool is_shared)
{
    if (output->encoder && output->format && owns_file(output))
        convert_start(output->converters, output->setup->converter, output->capture_path,
                      output->format, output->report_path, is_shared);
}

void output_rotate(struct output *output)
{
    start_conversion(output, !is_per_process(output));
    bool reuses_name = !output->format && !pattern_has(output->setup->options.file, "tn");
    int result =
        name_files(output) ? open_file(output, reuses_name && owns_file(output)) : -ENAMETOOLONG;
    if (result != 0)
        notes_add("cannot write %.300s (%s), so the file before it goes on", output->capture_path,
                  open_error_text(result));
    descriptor_move_aside(&output->descriptor);
    struct encoder *next = own_encoder_create(output->capture_path);
    if (next)
        replace_encoder(output, next);
}

void output_convert(struct output *output)
{
    start_conversion(output, false);
    convert_reap(output->converters, true);
}

void output_close(struct output *output)
{
    replace_encoder(output, NULL);
    descriptor_replace(&output->descriptor, -1);
}
