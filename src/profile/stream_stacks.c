#include "profile/stream_stacks.h"

#include "profile/symbols/origin.h"

#include <sigwalk/frame.h>

#include <string.h>

static const uint32_t lost_location = UINT32_MAX;

void *stream_definition(const GPtrArray *list, const struct stream *stream,
                        enum definition_type type, uint64_t id)
{
    uint32_t number = definitions_get(stream->definitions, type, id);
    return number ? list->pdata[number - 1] : NULL;
}

static struct origin *defined_module(const struct stream *stream, uint64_t id)
{
    return stream_definition(stream->builder->profile->mappings, stream, DEFINES_MODULE, id);
}

void stream_define(struct stream *stream, struct fields *fields, enum definition_type type,
                   uint64_t id, uint32_t index)
{
    if (!fields->broken && !definitions_set(stream->definitions, type, id, index + 1))
        fields_break(fields);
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

static uint32_t take_native_frame(struct stream *stream, struct fields *fields, unsigned flags)
{
    uint64_t module = take_number(fields), address = take_number(fields);
    struct origin *origin = module ? defined_module(stream, module)
                                   : intern_generated_code(stream->builder, stream->process);
    if (!origin)
        return lost_location;
    /* A return address may be past the end of a function that calls one that never returns. */
    if (!(flags & SIGWALK_FRAME_INTERRUPTED) && address > 0)
        address--;
    return intern_address(stream->builder, origin, address, flags & SIGWALK_FRAME_GUESSED);
}

/* Returns a location, or `lost_location`. */
static uint32_t take_frame(struct stream *stream, struct fields *fields)
{
    static const enum code_kind kinds[] = {
        [SIGWALK_FRAME_STUB] = KIND_STUB,         [SIGWALK_FRAME_INTERPRETED] = KIND_INTERPRETED,
        [SIGWALK_FRAME_BASELINE] = KIND_BASELINE, [SIGWALK_FRAME_OPTIMIZED] = KIND_OPTIMIZED,
        [SIGWALK_FRAME_INLINED] = KIND_INLINED,
    };
    struct builder *builder = stream->builder;
    unsigned first = take_byte(fields), flags = first >> FRAME_FLAGS_SHIFT;
    unsigned kind = first & ((1U << FRAME_FLAGS_SHIFT) - 1);
    if (kind == SIGWALK_FRAME_NATIVE)
        return take_native_frame(stream, fields, flags);

    uint64_t name = take_number(fields);
    int32_t position = (int32_t)take_signed(fields);
    uint32_t line = (uint32_t)take_number(fields);
    const struct function *function =
        name ? stream_definition(builder->profile->functions, stream, DEFINES_NAME, name)
             : intern_function(builder,
                               (struct function){.name = intern_text(builder, "[unknown]")});
    if (!function)
        return lost_location;
    struct source_frame frame = {function, function->file, line,
                                 kind < G_N_ELEMENTS(kinds) ? kinds[kind] : KIND_STUB};
    return intern_location(builder, frame, position, flags & SIGWALK_FRAME_GUESSED);
}

uint64_t stream_take_stack(struct stream *stream, struct fields *fields)
{
    uint64_t node = take_number(fields);
    uint32_t stack = stream_stack_of_node(stream, take_number(fields));
    for (size_t left = take_count(fields); left > 0 && !fields->broken; left--) {
        uint32_t location = take_frame(stream, fields);
        stack = location == lost_location ? 0 : intern_stack(stream->builder, stack, location);
        if (stack == 0)
            stack = damaged_stack(stream);
        stream_define(stream, fields, DEFINES_NODE, node++, stack);
    }
    return node - 1;
}

void stream_read_truncation(struct stream *stream, struct fields *fields)
{
    uint64_t node = take_number(fields);
    g_autofree char *name = g_strdup_printf("[truncated:%s]", take_text(stream->builder, fields));
    stream_define(stream, fields, DEFINES_NODE, node, stream_marked_stack(stream, 0, name));
}

void stream_read_module(struct stream *stream, struct fields *fields)
{
    uint64_t id = take_number(fields);
    const struct origin *origin = take_module(stream->builder, fields);
    if (origin)
        stream_define(stream, fields, DEFINES_MODULE, id, origin->mapping.id);
}

/* A JVM's hidden class is named as in Pool$$Lambda$57/0x7f22300c. The numbers change from run to
 * run, and would keep the same code apart in a merge or a diff. */
static const char *stable_class_name(struct builder *builder, const char *name)
{
    const char *slash = strrchr(name, '/');
    if (!slash || !g_ascii_isdigit(slash[1]) || slash[1 + strspn(slash + 1, "0123456789abcdefx")])
        return name;
    const char *lambda = g_strrstr_len(name, slash - name, "$$Lambda$");
    return intern_bytes(builder, name,
                        (size_t)((lambda ? lambda + strlen("$$Lambda") : slash) - name));
}

void stream_read_name(struct stream *stream, struct fields *fields)
{
    struct builder *builder = stream->builder;
    uint64_t id = take_number(fields);
    struct function function = {0};
    function.holder = stable_class_name(builder, take_text(builder, fields));
    function.method = take_text(builder, fields);
    function.signature = take_text(builder, fields);
    function.file = take_text(builder, fields);
    g_autofree char *name =
        g_strconcat(function.holder, *function.holder ? "." : "", function.method, NULL);
    function.name = intern_text(builder, *name ? name : "[unknown]");
    stream_define(stream, fields, DEFINES_NAME, id, intern_function(builder, function)->id);
}

void stream_read_branches(struct stream *stream, struct fields *fields)
{
    struct branch branch = {.tid = (uint32_t)take_number(fields)};
    for (size_t left = take_count(fields); left > 0 && !fields->broken; left--) {
        branch.from = take_frame(stream, fields);
        branch.to = take_frame(stream, fields);
        if (!fields->broken && branch.from != lost_location && branch.to != lost_location &&
            stream->builder->request->detail & DETAIL_BRANCHES)
            g_array_append_val(stream->builder->profile->branches, branch);
    }
}

void stream_read_exports(struct stream *stream, struct fields *fields)
{
    take_exports(stream->builder, defined_module(stream, take_number(fields)), fields);
}
