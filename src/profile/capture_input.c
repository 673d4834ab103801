#include "capture/read/chunks.h"
#include "profile/holdings.h"
#include "profile/input.h"
#include "profile/stream.h"
#include "profile/symbols/origin.h"

#include <inttypes.h>

struct capture {
    struct builder *builder;
    GHashTable *streams;      /* by pid and stream */
    GHashTable *last_streams; /* by pid */
    uint64_t malformed;       /* chunks whose checksums hold and whose records do not */
};

static struct stream *stream_of(struct capture *capture, const struct chunk_header *header)
{
    void *key = pair_key(header->pid, header->stream), *pid = GUINT_TO_POINTER(header->pid);
    struct stream *stream = g_hash_table_lookup(capture->streams, key);
    if (!stream) {
        stream = stream_new(capture->builder, header->pid, header->stream,
                            g_hash_table_lookup(capture->last_streams, pid));
        g_hash_table_insert(capture->streams, key, stream);
        g_hash_table_insert(capture->last_streams, pid, stream);
    }
    return stream;
}

static void add_stream_records(struct capture *capture, const struct chunk_header *header,
                               uint64_t end, struct record_reader *records)
{
    const struct profile_request *request = capture->builder->request;
    struct stream *stream = stream_of(capture, header);
    stream->is_skipping =
        end <= request->first_byte || (request->end_byte && end > request->end_byte);
    stream_add_records(stream, header->dictionary, records);
}

static void add_outside_records(struct builder *builder, struct record_reader *reader)
{
    for (struct record record; builder->pass == PASS_COUNT && record_next(reader, &record);) {
        if (record.tag == RECORD_SYMBOLS)
            add_saved_symbols(builder, &record.symbols, reader);
        else if (record.tag == RECORD_NOTE)
            add_recorded_note(builder, intern_recorded(builder, record.note));
    }
}

static void end_stream(G_GNUC_UNUSED void *key, void *stream, G_GNUC_UNUSED void *data)
{
    stream_free(stream);
}

static bool report_damage(const struct capture *capture, const struct chunk_reader *reader,
                          const char *name, GError **error)
{
    if (reader->error)
        return fail(error, "cannot read %s: %s", name, g_strerror(reader->error));
    if (reader->intact == 0 && reader->newer_version)
        return fail(error,
                    "%s is from a newer sigwalk: its format is version %u, and this one reads up "
                    "to version %d",
                    name, reader->newer_version, CAPTURE_VERSION);
    if (reader->intact == 0)
        return fail(error, "%s is a capture, but %s and none of it is intact", name,
                    reader->torn ? "it is cut short" : "it is damaged");

    if (reader->newer_version)
        add_note(capture->builder, "%s: skipped parts that are damaged or from a newer sigwalk",
                 name);
    else if (reader->skipped)
        add_note(capture->builder,
                 "%s is %s: skipped %" PRIu64 " bytes and read all that is intact", name,
                 reader->torn ? "torn or damaged at its end" : "damaged", reader->skipped);
    if (capture->malformed)
        add_note(capture->builder, "%s is damaged: skipped malformed records in %" PRIu64 " chunks",
                 name, capture->malformed);
    return true;
}

bool read_capture(struct builder *builder, const struct input *input, GError **error)
{
    struct capture capture = {builder, pair_table_new(), g_hash_table_new(NULL, NULL), 0};
    struct chunk_reader reader;
    struct chunk_header header;
    struct record_reader records;
    chunk_reader_init(&reader, input->fd, input->size);
    while (chunk_reader_next(&reader, &header, &records)) {
        if (header.pid == CAPTURE_OUTSIDE_PID)
            add_outside_records(builder, &records);
        else
            add_stream_records(&capture, &header, reader.offset, &records);
        capture.malformed += !records_were_intact(&records);
        show_progress(builder, "reading", reader.offset, reader.size);
    }
    chunk_reader_release(&reader);
    g_hash_table_foreach(capture.streams, end_stream, NULL);
    holdings_end_input(builder);
    g_hash_table_unref(capture.streams);
    g_hash_table_unref(capture.last_streams);
    return report_damage(&capture, &reader, input->name, error);
}
