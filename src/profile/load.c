/* Opens the inputs and runs the passes over them. */
#include "capture/read/chunks.h"
#include "profile/blind_spots.h"
#include "profile/clock_time.h"
#include "profile/filter.h"
#include "profile/groups.h"
#include "profile/holdings.h"
#include "profile/pprof/message.h"
#include "profile/runtimes.h"
#include "profile/shape.h"
#include "profile/symbols/origin.h"
#include "profile/timeline.h"
#include "profile/totals.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SNIFFED_SIZE = 512 };

static bool fail_to_read(const struct input *input, int number, GError **error)
{
    fail(error, "cannot read %s: %s", input->name, g_strerror(number));
    if (error)
        (*error)->code = number;
    return false;
}

/* Replaces a pipe by a copy that can be read twice. */
static bool spool(struct input *input)
{
    int copy = memfd_create("sigwalk-input", MFD_CLOEXEC);
    char block[1 << 16];
    ssize_t got = -1;
    input->size = 0;
    while (copy >= 0 && (got = read(input->fd, block, sizeof block)) > 0 &&
           write(copy, block, (size_t)got) == got)
        input->size += (uint64_t)got;
    close(input->fd);
    input->fd = copy;
    return got == 0;
}

static bool has_chunk(const struct input *input)
{
    struct chunk_reader reader;
    chunk_reader_init(&reader, input->fd, input->size);
    bool found = chunk_reader_next(&reader, &(struct chunk_header){0}, &(struct record_reader){0});
    chunk_reader_release(&reader);
    return found;
}

/* It has no magic number, so only reading it all can tell. */
static bool is_plain_pprof(const struct input *input)
{
    g_autoptr(Pprof__Profile) message = pprof_message_read(input, NULL);
    return message != NULL;
}

static bool identify(struct input *input, GError **error)
{
    static const struct {
        const char *magic, *what;
    } foreign[] = {
        {"PERFILE2", "a perf.data file"},
        {"FLR", "a JFR recording"},
        {"\177ELF", "a program or library"},
    };
    char head[SNIFFED_SIZE + 1] = "";
    ssize_t size = pread(input->fd, head, SNIFFED_SIZE, 0);
    if (size < 0)
        return fail_to_read(input, errno, error);
    if (size == 0)
        return fail(error, "%s is empty", input->name);
    if (memcmp(head, CAPTURE_MAGIC, MIN((size_t)size, CAPTURE_MAGIC_SIZE)) == 0 || has_chunk(input))
        return true;

    bool has_nul = strlen(head) < (size_t)size;
    if (g_str_has_prefix(head, GZIP_MAGIC) ||
        ((has_nul || strpbrk(head, "\1\2\3\4\x08\x10\x12")) && is_plain_pprof(input))) {
        input->kind = INPUT_PPROF;
        return true;
    }
    input->kind = INPUT_COLLAPSED;
    bool is_text =
        !has_nul || g_str_has_prefix(head, "\xff\xfe") || g_str_has_prefix(head, "\xfe\xff");
    const char *what = "binary data of another kind";
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++)
        if (g_str_has_prefix(head, foreign[i].magic))
            what = foreign[i].what;
    return is_text || fail(error, "%s is not a sigwalk capture: it is %s", input->name, what);
}

static bool open_input(struct builder *builder, const char *path, GError **error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    struct input input = {
        .name = intern_text(builder, is_stdin ? "standard input" : path),
        .fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
    };
    struct stat status;
    bool opened = input.fd >= 0 && fstat(input.fd, &status) == 0;
    if (opened && S_ISREG(status.st_mode))
        input.size = (uint64_t)status.st_size;
    else if (opened && !S_ISCHR(status.st_mode))
        opened = spool(&input);
    opened = opened ? identify(&input, error) : fail_to_read(&input, errno, error);
    builder->profile->has_text_input |= input.kind == INPUT_COLLAPSED;
    g_array_append_val(builder->inputs, input);
    return opened;
}

static bool run_pass(struct builder *builder, enum pass pass, GError **error)
{
    static bool (*const readers[])(struct builder *, const struct input *,
                                   GError **) = {[INPUT_CAPTURE] = read_capture,
                                                 [INPUT_COLLAPSED] = read_collapsed,
                                                 [INPUT_PPROF] = read_pprof};
    builder->pass = pass;
    for (size_t i = 0; i < builder->inputs->len; i++) {
        const struct input *input = &g_array_index(builder->inputs, struct input, i);
        if (!readers[input->kind](builder, input, error))
            return false;
    }
    holdings_settle(builder);
    return true;
}

static void set_span(struct builder *builder)
{
    uint64_t end = MIN(builder->last_ns, builder->to_ns);
    builder->profile->start_ns = MAX(builder->first_ns, builder->from_ns);
    builder->profile->duration_ns = end - MIN(end, builder->profile->start_ns);
}

static bool place_range(struct builder *builder, GError **error)
{
    const struct profile_request *request = builder->request;
    uint64_t first_ns = builder->first_ns, last_ns = builder->last_ns;
    if (request->from_ns)
        builder->from_ns = first_ns + request->from_ns;
    if (request->to_ns)
        builder->to_ns = first_ns + request->to_ns;
    if (!request->from_clock && !request->to_clock)
        return true;
    if ((request->from_clock && !place_clock_time(request->from_clock, false, first_ns, last_ns,
                                                  &builder->from_ns, error)) ||
        (request->to_clock &&
         !place_clock_time(request->to_clock, true, MAX(first_ns, MIN(builder->from_ns, last_ns)),
                           last_ns, &builder->to_ns, error)))
        return false;
    if (builder->to_ns <= builder->from_ns)
        return fail(error, "--to must be later than --from");
    g_autofree char *first = spell_clock_time(first_ns), *last = spell_clock_time(last_ns);
    return (builder->from_ns <= last_ns && builder->to_ns > first_ns) ||
           fail(error, "that time is outside the profile, which runs from %s to %s", first, last);
}

/* A time range and a timeline both need to know the span before the first sample is counted. */
static bool plan_times(struct builder *builder, GError **error)
{
    const struct profile_request *request = builder->request;
    bool has_range = has_time_range(request);
    if (!has_range && !(request->detail & DETAIL_TIMELINE))
        return true;
    for (size_t i = 0; i < builder->inputs->len; i++) {
        const struct input *input = &g_array_index(builder->inputs, struct input, i);
        if (input->kind == INPUT_PPROF)
            return !has_range ||
                   fail(error, "a time range needs captures: %s has no times for its samples",
                        input->name);
    }
    if (!run_pass(builder, PASS_FIND_START, error))
        return false;
    if (builder->first_ns == 0)
        return !has_range || fail(error, "a time range needs a capture: this input has no times");

    if (!place_range(builder, error))
        return false;
    set_span(builder);
    if (request->detail & DETAIL_TIMELINE)
        plan_slices(builder);
    return true;
}

/* A trace counts a call at the callee's first instruction, which may be that of inlined code. */
static void credit_calls_to_callees(struct builder *builder)
{
    struct profile *profile = builder->profile;
    const char *calls = intern_text(builder, "calls");
    for (size_t i = 0; i < profile->tallies->len; i++) {
        struct tally *tally = &g_array_index(profile->tallies, struct tally, i);
        struct stack stack = stack_at(profile, tally->stack);
        const struct location *entry = location_at(profile, stack.location);
        if (context_at(profile, tally->context)->metric->name != calls || entry->frame_count == 1)
            continue;
        struct location *callee = builder_alloc(builder, sizeof *callee);
        *callee = *entry;
        callee->frames += entry->frame_count - 1;
        callee->frame_count = 1;
        tally->stack = intern_stack(builder, stack.parent, add_location(builder, callee));
    }
}

static void credit_bytes_to_sites(struct profile *profile)
{
    for (size_t i = 0; i < profile->tallies->len; i++) {
        struct tally *tally = &g_array_index(profile->tallies, struct tally, i);
        tally->stack = allocation_site(profile, tally->context, tally->stack);
    }
}

static bool load(struct builder *builder, const char *const *paths, GError **error)
{
    builder->filter = filter_new(builder->request, error);
    if (!builder->filter)
        return false;
    for (; *paths; paths++)
        if (!open_input(builder, *paths, error))
            return false;
    if (!plan_times(builder, error) || !run_pass(builder, PASS_COUNT, error))
        return false;
    settle_tallies(builder);
    set_span(builder);
    name_addresses(builder);
    if (builder->request->signatures)
        add_parameters_to_methods(builder);
    qualify_shared_names(builder);
    credit_calls_to_callees(builder);
    filter_stacks(builder);
    credit_bytes_to_sites(builder->profile);
    holdings_measure(builder);
    add_up(builder);
    if (!choose_value(builder, error))
        return false;
    note_blind_spots(builder);
    shape_stacks(builder);
    name_pools(builder);
    note_absent_label(builder);
    return true;
}

struct profile *profile_load(const char *const *paths, const struct profile_request *request,
                             GError **error)
{
    struct builder *builder = builder_new(request);
    builder->inputs = g_array_new(false, false, sizeof(struct input));
    if (load(builder, paths, error))
        return builder->profile;
    profile_free(builder->profile);
    return NULL;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    struct builder *builder = profile->builder;
    for (size_t i = 0; i < builder->inputs->len; i++)
        close(g_array_index(builder->inputs, struct input, i).fd);
    g_array_unref(builder->inputs);
    g_clear_pointer(&builder->filter, filter_free);
    g_ptr_array_set_free_func(builder->origins, (GDestroyNotify)origin_release);
    holdings_free(builder);
    builder_free(builder);
}

void profile_each_sample(const struct profile *profile,
                         void (*visit)(const struct timed_sample *sample, void *data), void *data)
{
    profile->builder->visit = visit;
    profile->builder->visit_data = data;
    run_pass(profile->builder, PASS_REPLAY, NULL);
}
