/* What a stream's ids stand for in the profile, and the records that are about code. */
#ifndef PROFILE_STREAM_STACKS_H
#define PROFILE_STREAM_STACKS_H

#include "capture/read/definitions.h"
#include "profile/stream.h"

/* An id stands for an index into one of the profile's lists. */
void stream_define(struct stream *stream, enum definition_type type, uint64_t id, uint32_t index);
/* NULL when the definition was lost. */
void *stream_definition(const GPtrArray *list, const struct stream *stream,
                        enum definition_type type, uint64_t id);

/* NULL when the definition was lost. */
struct origin *stream_module(const struct stream *stream, uint64_t id);
uint32_t stream_stack_of_node(struct stream *stream, uint64_t node);
uint32_t stream_marked_stack(struct stream *stream, uint32_t stack, const char *marker);

void stream_add_stack(struct stream *stream, const struct stack_record *record,
                      struct record_reader *reader);
void stream_add_truncation(struct stream *stream, const struct truncation_record *record);
void stream_add_module(struct stream *stream, const struct module_record *record);
void stream_add_name(struct stream *stream, const struct name_record *record);
void stream_add_branches(struct stream *stream, const struct branches_record *record,
                         struct record_reader *reader);

#endif
