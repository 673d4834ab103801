#include "profile/totals.h"

#include <sigwalk/reader.h>

#include <errno.h>
#include <string.h>

struct sigwalk_capture_reader {
    struct profile *profile;
    size_t next_tally;
    struct sigwalk_named_stack stack;
    GArray *frames;
    GPtrArray *frame_pointers;
};

int sigwalk_reader_open(const char *path, struct sigwalk_capture_reader **reader, char *error,
                        size_t error_size)
{
    static const struct profile_request request = {.detail = DETAIL_THREADS | DETAIL_LABELS};
    g_autoptr(GError) cause = NULL;
    struct profile *profile =
        path && reader ? profile_load((const char *[]){path, NULL}, &request, &cause) : NULL;
    if (reader)
        *reader = NULL;
    if (!profile) {
        if (error)
            g_strlcpy(error, cause ? cause->message : "the path or the reader is null", error_size);
        return !cause ? -EINVAL : cause->code ? -cause->code : -EBADMSG;
    }
    *reader = g_new(struct sigwalk_capture_reader, 1);
    **reader = (struct sigwalk_capture_reader){
        .profile = profile,
        .frames = g_array_new(false, false, sizeof(struct sigwalk_named_frame)),
        .frame_pointers = g_ptr_array_new(),
    };
    return 0;
}

static void add_frames(struct sigwalk_capture_reader *reader, const struct location *location)
{
    static const enum sigwalk_frame_kind kinds[KIND_COUNT] = {
        [KIND_STUB] = SIGWALK_FRAME_STUB,         [KIND_INTERPRETED] = SIGWALK_FRAME_INTERPRETED,
        [KIND_BASELINE] = SIGWALK_FRAME_BASELINE, [KIND_OPTIMIZED] = SIGWALK_FRAME_OPTIMIZED,
        [KIND_C1] = SIGWALK_FRAME_BASELINE,       [KIND_C2] = SIGWALK_FRAME_OPTIMIZED,
        [KIND_INLINED] = SIGWALK_FRAME_INLINED,
    };
    for (size_t i = 0; i < location->frame_count; i++) {
        struct sigwalk_named_frame frame = {
            .size = sizeof frame,
            .function = location->frames[i].function->plain_name,
            .module = location->mapping ? location->mapping->path : "",
            .file = location->frames[i].file,
            .address = location->address,
            .line = location->frames[i].line,
            .position = location->position,
            .kind = kinds[location->frames[i].kind],
            .flags = location->guessed ? SIGWALK_FRAME_GUESSED : 0,
            .runtime = location->frames[i].function->runtime,
        };
        g_array_append_val(reader->frames, frame);
    }
}

/* What reports show as marker frames are fields here. */
static void fill_stack(struct sigwalk_capture_reader *reader, uint32_t id)
{
    const struct profile *profile = reader->profile;
    struct sigwalk_named_stack *stack = &reader->stack;
    g_array_set_size(reader->frames, 0);
    for (; id; id = stack_at(profile, id).parent) {
        const struct location *location = location_at(profile, stack_at(profile, id).location);
        const char *name = location->frames->function->name;
        if (location->frames->kind != KIND_MARKER)
            add_frames(reader, location);
        else if (strcmp(name, "[unsampled]") == 0)
            stack->kind = SIGWALK_SAMPLE_UNSAMPLED;
        else if (strcmp(name, "[dropped]") == 0)
            stack->kind = SIGWALK_SAMPLE_DROPPED;
        else
            stack->truncation = truncation_reason(profile->builder, name);
    }
    g_ptr_array_set_size(reader->frame_pointers, 0);
    for (size_t i = 0; i < reader->frames->len; i++)
        g_ptr_array_add(reader->frame_pointers,
                        &g_array_index(reader->frames, struct sigwalk_named_frame, i));
    stack->frames = (const struct sigwalk_named_frame *const *)reader->frame_pointers->pdata;
    stack->frame_count = reader->frames->len;
}

const struct sigwalk_named_stack *sigwalk_reader_next(struct sigwalk_capture_reader *reader)
{
    if (!reader || reader->next_tally == reader->profile->tallies->len)
        return NULL;
    const struct tally *tally = tally_at(reader->profile, reader->next_tally++);
    const struct context *context = context_at(reader->profile, tally->context);
    reader->stack = (struct sigwalk_named_stack){
        .size = sizeof reader->stack,
        .metric = context->metric->name,
        .unit = context->metric->unit,
        .weight = tally->amount.weight,
        .samples = tally->amount.samples,
        .pid = (int32_t)context->thread->process->pid,
        .tid = (int32_t)context->thread->tid,
        .process_name = context->thread->process->name,
        .thread_name = context->thread->name,
        .labels = context->labels,
        .label_count = context->label_count,
        .truncation = "",
    };
    fill_stack(reader, tally->stack);
    return &reader->stack;
}

void sigwalk_reader_rewind(struct sigwalk_capture_reader *reader)
{
    if (reader)
        reader->next_tally = 0;
}

const char *sigwalk_reader_warning(const struct sigwalk_capture_reader *reader, size_t index)
{
    return reader && index < reader->profile->notes->len ? reader->profile->notes->pdata[index]
                                                         : NULL;
}

void sigwalk_reader_close(struct sigwalk_capture_reader *reader)
{
    if (!reader)
        return;
    profile_free(reader->profile);
    g_array_unref(reader->frames);
    g_ptr_array_unref(reader->frame_pointers);
    g_free(reader);
}
