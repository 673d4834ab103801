/* The lists that end some records: frames, labels, arguments, exports, sites and branches. */
#include "capture/read/records.h"

#include <sigwalk/frame.h>

static bool begin_item(struct record_reader *reader)
{
    if (reader->items_left == 0 || reader->fields.broken)
        return false;
    reader->items_left--;
    return true;
}

static inline void decode_frame(struct fields *fields, struct recorded_frame *frame)
{
    unsigned first = take_byte(fields);
    *frame = (struct recorded_frame){.kind = first & ((1U << FRAME_FLAGS_SHIFT) - 1),
                                     .flags = first >> FRAME_FLAGS_SHIFT};
    if (frame->kind == SIGWALK_FRAME_NATIVE) {
        frame->module = take_number(fields);
        frame->address = take_number(fields);
    } else {
        frame->name = take_number(fields);
        frame->position = (int32_t)take_signed(fields);
        frame->line = (uint32_t)take_number(fields);
    }
}

bool record_next_node(struct record_reader *reader, uint64_t *node, struct recorded_frame *frame)
{
    if (!begin_item(reader))
        return false;
    decode_frame(&reader->fields, frame);
    *node = reader->next_node++;
    if (!is_valid_id(*node))
        fields_break(&reader->fields);
    return record_is_intact(reader);
}

bool record_next_label(struct record_reader *reader, struct record_text *key,
                       struct record_text *value)
{
    if (!begin_item(reader))
        return false;
    *key = take_text(&reader->fields);
    *value = take_text(&reader->fields);
    return record_is_intact(reader);
}

bool record_next_argument(struct record_reader *reader, struct record_text *argument)
{
    if (!begin_item(reader))
        return false;
    *argument = take_text(&reader->fields);
    return record_is_intact(reader);
}

bool record_next_export(struct record_reader *reader, struct recorded_export *function)
{
    if (!begin_item(reader))
        return false;
    function->address = take_number(&reader->fields);
    function->size = take_number(&reader->fields);
    function->name = take_text(&reader->fields);
    return record_is_intact(reader);
}

bool record_next_branch(struct record_reader *reader, struct recorded_frame *from,
                        struct recorded_frame *to)
{
    if (!begin_item(reader))
        return false;
    decode_frame(&reader->fields, from);
    decode_frame(&reader->fields, to);
    return record_is_intact(reader);
}

/* A text is stored as its number, and is spelled out only where that number first appears. */
static size_t take_shared_text(struct record_reader *reader, struct recorded_site *site)
{
    uint64_t number = take_number(&reader->fields);
    if (number > reader->text_count) {
        fields_break(&reader->fields);
    } else if (number == reader->text_count) {
        site->new_texts[site->new_text_count++] = take_text(&reader->fields);
        reader->text_count++;
    }
    return (size_t)number;
}

bool record_next_site(struct record_reader *reader, struct recorded_site *site)
{
    struct fields *fields = &reader->fields;
    site->depth = take_count(fields);
    if (site->depth == 0)
        return false;
    if (site->depth > CAPTURE_MAX_INLINE_DEPTH)
        fields_break(fields);
    site->address = reader->site_address += take_number(fields);
    site->new_text_count = 0;
    for (size_t i = 0; i < site->depth && !fields->broken; i++) {
        site->frames[i].name = take_shared_text(reader, site);
        site->frames[i].file = take_shared_text(reader, site);
        site->frames[i].line = (uint32_t)take_number(fields);
    }
    return record_is_intact(reader);
}
