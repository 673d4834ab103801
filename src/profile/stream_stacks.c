#include "profile/stream_stacks.h"

#include "profile/runtimes.h"
#include "profile/symbols/origin.h"

#include <sigwalk/frame.h>

static const uint32_t lost_location = UINT32_MAX;

void *stream_definition(const GPtrArray *list, const struct stream *stream,
                        enum definition_type type, uint64_t id)
{
    uint32_t number = definitions_get(stream->definitions, type, id);
    return number ? list->pdata[number - 1] : NULL;
}

struct origin *stream_module(const struct stream *stream, uint64_t id)
{
    return stream_definition(stream->builder->profile->mappings, stream, DEFINES_MODULE, id);
}

void stream_define(struct stream *stream, enum definition_type type, uint64_t id, uint32_t index)
{
    definitions_set(stream->definitions, type, id, index + 1);
}

uint32_t stream_marked_stack(struct stream *stream, uint32_t stack, const char *marker)
{
    return intern_stack(stream->builder, stack, intern_marker(stream->builder, marker));
}

static uint32_t damaged_stack(struct stream *stream)
{
    return stream_marked_stack(stream, 0, "[truncated:damaged]");
}

uint32_t stream_stack_of_node(struct stream *stream, uint64_t node)
{
    uint32_t number = definitions_get(stream->definitions, DEFINES_NODE, node);
    return number ? number - 1 : node ? damaged_stack(stream) : 0;
}

static uint32_t native_location(struct stream *stream, const struct recorded_frame *frame)
{
    struct origin *origin = frame->module ? stream_module(stream, frame->module)
                                          : intern_generated_code(stream->builder, stream->process);
    if (!origin)
        return lost_location;
    /* A return address may be past the end of a function that calls one that never returns. */
    uint64_t address = frame->address;
    if (!(frame->flags & SIGWALK_FRAME_INTERRUPTED) && address > 0)
        address--;
    return intern_address(stream->builder, origin, address, frame->flags & SIGWALK_FRAME_GUESSED);
}

static uint32_t method_location(struct stream *stream, const struct recorded_frame *frame)
{
    struct builder *builder = stream->builder;
    const struct function *function =
        frame->name
            ? stream_definition(builder->profile->functions, stream, DEFINES_NAME, frame->name)
            : intern_function(builder,
                              (struct function){.name = intern_text(builder, "[unknown]")});
    if (!function)
        return lost_location;
    struct source_frame source = {function, function->file, frame->line,
                                  kind_of_method(function, frame->kind)};
    return intern_location(builder, source, frame->position, frame->flags & SIGWALK_FRAME_GUESSED);
}

/* Returns `lost_location` when the frame's module or name was lost. */
static uint32_t location_of(struct stream *stream, const struct recorded_frame *frame)
{
    return frame->kind == SIGWALK_FRAME_NATIVE ? native_location(stream, frame)
                                               : method_location(stream, frame);
}

void stream_add_stack(struct stream *stream, const struct stack_record *record,
                      struct record_reader *reader)
{
    uint32_t stack = stream_stack_of_node(stream, record->parent);
    struct recorded_frame frame;
    for (uint64_t node; record_next_node(reader, &node, &frame);) {
        uint32_t location = location_of(stream, &frame);
        stack = location == lost_location ? 0 : intern_stack(stream->builder, stack, location);
        if (stack == 0)
            stack = damaged_stack(stream);
        stream_define(stream, DEFINES_NODE, node, stack);
    }
}

void stream_add_truncation(struct stream *stream, const struct truncation_record *record)
{
    g_autofree char *name =
        g_strdup_printf("[truncated:%s]", intern_recorded(stream->builder, record->reason));
    stream_define(stream, DEFINES_NODE, record->node, stream_marked_stack(stream, 0, name));
}

void stream_add_module(struct stream *stream, const struct module_record *record)
{
    const struct origin *origin = intern_module(stream->builder, &record->module);
    stream_define(stream, DEFINES_MODULE, record->id, origin->mapping.id);
}

void stream_add_name(struct stream *stream, const struct name_record *record)
{
    stream_define(stream, DEFINES_NAME, record->id, intern_method(stream->builder, record)->id);
}

void stream_add_branches(struct stream *stream, const struct branches_record *record,
                         struct record_reader *reader)
{
    for (struct recorded_frame from, to; record_next_branch(reader, &from, &to);) {
        struct branch branch = {.tid = record->tid, .from = location_of(stream, &from)};
        branch.to = location_of(stream, &to);
        if (branch.from != lost_location && branch.to != lost_location &&
            stream->builder->request->detail & DETAIL_BRANCHES)
            g_array_append_val(stream->builder->profile->branches, branch);
    }
}
