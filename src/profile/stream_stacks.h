/* A stream's definitions, and the records that are about code. */
#ifndef PROFILE_STREAM_STACKS_H
#define PROFILE_STREAM_STACKS_H

#include "capture/read/definitions.h"
#include "profile/stream.h"

/* An id stands for an index into one of the profile's lists. A bad id breaks `fields`. */
void stream_define(struct stream *stream, struct fields *fields, enum definition_type type,
                   uint64_t id, uint32_t index);
/* NULL when the definition was lost. */
void *stream_definition(const GPtrArray *list, const struct stream *stream,
                        enum definition_type type, uint64_t id);

uint32_t stream_stack_of_node(struct stream *stream, uint64_t node);
uint32_t stream_marked_stack(struct stream *stream, uint32_t stack, const char *marker);

/* Reads the fields of a STACK record, and returns its last node. */
uint64_t stream_take_stack(struct stream *stream, struct fields *fields);

void stream_read_truncation(struct stream *stream, struct fields *fields);
void stream_read_module(struct stream *stream, struct fields *fields);
void stream_read_name(struct stream *stream, struct fields *fields);
void stream_read_exports(struct stream *stream, struct fields *fields);
void stream_read_branches(struct stream *stream, struct fields *fields);

#endif
