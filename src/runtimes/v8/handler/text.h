/* V8's strings: names, and the source of scripts. */
#ifndef RUNTIMES_V8_HANDLER_TEXT_H
#define RUNTIMES_V8_HANDLER_TEXT_H

#include "runtimes/v8/handler/heap.h"

/* Characters that lie together, of Latin-1 or UTF-16. */
struct v8_characters {
    uint64_t address;
    uint32_t count, width;
};

static inline bool is_string(struct v8_object object)
{
    return object.type >= 0 && object.type < 128;
}

/* False if the value is no string, or is in pieces. */
bool v8_characters_of(struct v8_view *view, uint64_t value, struct v8_characters *characters);

/* Copies any string as UTF-8. One that is too long ends with "...". */
bool v8_text_read(struct v8_view *view, uint64_t value, char *text, size_t size);

/* The line, from 1, that holds a position in a script's source; 0 if it cannot be read. */
uint32_t v8_line_at(struct v8_view *view, uint64_t script, uint32_t position);

#endif
