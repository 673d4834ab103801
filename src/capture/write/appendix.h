/* The records that the command adds to a capture from outside, once the host has ended. */
#ifndef CAPTURE_WRITE_APPENDIX_H
#define CAPTURE_WRITE_APPENDIX_H

#include "capture/records.h"
#include "capture/write/chunk.h"

/* CPU time of a process that no sample stands for. */
struct unsampled_time {
    uint32_t pid, stream, parent_pid, machine;
    const char *program;
    uint64_t start_ns, end_ns; /* of the process, since 1970 */
    uint64_t cpu_ns;
};

/* Each builds one chunk in `chunk`, which must be empty, and appends it to `fd`. They return 0 or
 * a negative errno. */
int appendix_write_note(struct chunk *chunk, int fd, const char *text);
int appendix_write_pushed(struct chunk *chunk, int fd, uint64_t end);
int appendix_write_unsampled(struct chunk *chunk, int fd, const struct unsampled_time *unsampled);

/* A SYMBOLS record in the making, in a chunk of its own. */
struct symbols_writer {
    struct chunk *chunk;
    uint64_t address;
    size_t text_count;
};

/* The caller numbers the distinct texts of a record from 0, in the order of their first use. */
struct numbered_text {
    size_t number;
    const char *text;
};

struct symbols_writer symbols_begin(struct chunk *chunk, const struct symbols_subject *subject);

/* Sites come in order of address. Each is followed by `depth` frames, the innermost first. */
void symbols_put_site(struct symbols_writer *writer, uint64_t address, size_t depth);
void symbols_put_frame(struct symbols_writer *writer, struct numbered_text name,
                       struct numbered_text file, uint32_t line);

/* Whether further sites should go into another record. */
bool symbols_are_full(const struct symbols_writer *writer);

/* Ends the record and appends its chunk to `fd`. Returns 0 or a negative errno. */
int symbols_write(struct symbols_writer *writer, int fd);

#endif
