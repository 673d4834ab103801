#include "capture/write/appendix.h"

#include <sigwalk/sampler.h>

enum { FULL_RECORD_SIZE = 1 << 20, NS_PER_US = 1000 };

/* Far from the stream's own dictionaries, which count up from 0. */
enum { APPENDED_DICTIONARY = UINT16_MAX };

static int write_outside_streams(struct chunk *chunk, int fd)
{
    return chunk_write(chunk, fd, CAPTURE_OUTSIDE_PID, 0, 0);
}

int appendix_write_note(struct chunk *chunk, int fd, const char *text)
{
    chunk_begin_record(chunk, RECORD_NOTE);
    chunk_put_string(chunk, text);
    chunk_end_record(chunk);
    return write_outside_streams(chunk, fd);
}

int appendix_write_pushed(struct chunk *chunk, int fd, uint64_t end)
{
    chunk_begin_record(chunk, RECORD_PUSHED);
    chunk_put_number(chunk, end);
    chunk_end_record(chunk);
    return write_outside_streams(chunk, fd);
}

int appendix_write_unsampled(struct chunk *chunk, int fd, const struct unsampled_time *unsampled)
{
    enum { METRIC_ID = 1, CONTEXT_ID = 1, ARGUMENT_COUNT = 1 };
    enum { NO_PERIOD = 0, NO_THREAD = 0, NO_LABELS = 0, NO_FRAMES = 0 };
    chunk_begin_record(chunk, RECORD_PROCESS);
    chunk_put_number(chunk, unsampled->parent_pid);
    chunk_put_number(chunk, unsampled->start_ns);
    chunk_put_number(chunk, unsampled->machine);
    chunk_put_number(chunk, ARGUMENT_COUNT);
    chunk_put_string(chunk, unsampled->program);
    chunk_end_record(chunk);

    chunk_begin_record(chunk, RECORD_METRIC);
    chunk_put_number(chunk, METRIC_ID);
    chunk_put_string(chunk, "cpu");
    chunk_put_string(chunk, "nanoseconds");
    chunk_put_number(chunk, NO_PERIOD);
    chunk_end_record(chunk);

    chunk_begin_record(chunk, RECORD_CONTEXT);
    chunk_put_number(chunk, CONTEXT_ID);
    chunk_put_number(chunk, METRIC_ID);
    chunk_put_number(chunk, SIGWALK_SAMPLE_UNSAMPLED);
    chunk_put_number(chunk, NO_THREAD);
    chunk_put_string(chunk, "");
    chunk_put_number(chunk, NO_LABELS);
    chunk_end_record(chunk);

    chunk_put_byte(chunk, RECORD_SAMPLE);
    chunk_put_number(chunk, CONTEXT_ID);
    chunk_put_number(chunk, NO_FRAMES);
    chunk_put_signed(chunk, (int64_t)((unsampled->end_ns - unsampled->start_ns) / NS_PER_US));
    chunk_put_signed(chunk, (int64_t)unsampled->cpu_ns);
    return chunk_write(chunk, fd, unsampled->pid, unsampled->stream, APPENDED_DICTIONARY);
}

static void put_module(struct chunk *chunk, const struct recorded_module *module)
{
    chunk_put_bytes(chunk, module->path.bytes, module->path.size);
    chunk_put_bytes(chunk, module->build_id.bytes, module->build_id.size);
    chunk_put_number(chunk, module->bias);
    chunk_put_number(chunk, module->start);
    chunk_put_number(chunk, module->end);
    chunk_put_number(chunk, module->file_size);
    chunk_put_number(chunk, module->modified_ns);
}

struct symbols_writer symbols_begin(struct chunk *chunk, const struct symbols_subject *subject)
{
    chunk_begin_record(chunk, RECORD_SYMBOLS);
    if (subject->is_generated_code) {
        chunk_put_number(chunk, SUBJECT_GENERATED_CODE);
        chunk_put_number(chunk, subject->pid);
        chunk_put_number(chunk, subject->stream);
    } else {
        chunk_put_number(chunk, SUBJECT_MODULE);
        put_module(chunk, &subject->module);
    }
    chunk_put_number(chunk, subject->quality);
    return (struct symbols_writer){.chunk = chunk};
}

void symbols_put_site(struct symbols_writer *writer, uint64_t address, size_t depth)
{
    chunk_put_number(writer->chunk, depth);
    chunk_put_number(writer->chunk, address - writer->address);
    writer->address = address;
}

static void put_shared_text(struct symbols_writer *writer, struct numbered_text text)
{
    chunk_put_number(writer->chunk, text.number);
    if (text.number < writer->text_count)
        return;
    chunk_put_string(writer->chunk, text.text);
    writer->text_count++;
}

void symbols_put_frame(struct symbols_writer *writer, struct numbered_text name,
                       struct numbered_text file, uint32_t line)
{
    put_shared_text(writer, name);
    put_shared_text(writer, file);
    chunk_put_number(writer->chunk, line);
}

bool symbols_are_full(const struct symbols_writer *writer)
{
    return writer->chunk->size >= FULL_RECORD_SIZE;
}

int symbols_write(struct symbols_writer *writer, int fd)
{
    chunk_put_number(writer->chunk, 0); /* a depth of 0 ends the list */
    chunk_end_record(writer->chunk);
    return write_outside_streams(writer->chunk, fd);
}
