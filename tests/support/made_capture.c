#include "made_capture.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CAPACITY = 1 << 20 };

void made_flush(struct made *made)
{
    if (!chunk_is_empty(&made->chunk))
        ASSERT_EQ(chunk_write(&made->chunk, made->fd, made->pid, made->stream, made->dictionary),
                  0);
    made->last_us = made->last_weight = 0;
}

static uint32_t begin_definition(struct made *made, enum record_tag tag)
{
    if (made->chunk.size > CAPACITY / 2)
        made_flush(made);
    chunk_begin_record(&made->chunk, tag);
    chunk_put_number(&made->chunk, ++made->last_id);
    return made->last_id;
}

struct made *made_open(const char *file, uint32_t pid, const char *program, uint64_t start_up_ns)
{
    static uint32_t streams;
    struct made *made = calloc(1, sizeof *made + CAPACITY);
    *made = (struct made){.pid = pid, .stream = ++streams};
    made->fd = open(text_of("%s/%s", scratch_dir(), file), O_WRONLY | O_CREAT | O_APPEND, 0644);
    chunk_init(&made->chunk, made + 1, CAPACITY);
    chunk_begin_record(&made->chunk, RECORD_PROCESS);
    uint64_t numbers[] = {1, MADE_START_NS, EM_X86_64, 1};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        chunk_put_number(&made->chunk, numbers[i]);
    chunk_put_string(&made->chunk, program);
    chunk_put_number(&made->chunk, start_up_ns);
    chunk_end_record(&made->chunk);
    made_metric(made, "cpu", "nanoseconds", 10 * MS);
    return made;
}

void made_close(struct made *made)
{
    made_flush(made);
    close(made->fd);
    free(made);
}

void made_metric(struct made *made, const char *name, const char *unit, uint64_t period)
{
    made->metric = begin_definition(made, RECORD_METRIC);
    chunk_put_string(&made->chunk, name);
    chunk_put_string(&made->chunk, unit);
    chunk_put_number(&made->chunk, period);
    chunk_end_record(&made->chunk);
    made_context(made, SIGWALK_SAMPLE_TAKEN, made->pid, "main", NULL);
}

void made_context(struct made *made, enum sigwalk_sample_kind kind, uint32_t tid, const char *name,
                  const char *const *labels)
{
    size_t texts = 0;
    while (labels && labels[texts])
        texts++;
    made->context = begin_definition(made, RECORD_CONTEXT);
    chunk_put_number(&made->chunk, made->metric);
    chunk_put_number(&made->chunk, kind);
    chunk_put_number(&made->chunk, tid);
    chunk_put_string(&made->chunk, name);
    chunk_put_number(&made->chunk, texts / 2);
    for (size_t i = 0; i < texts; i++)
        chunk_put_string(&made->chunk, labels[i]);
    chunk_end_record(&made->chunk);
}

uint32_t made_module(struct made *made, const char *path)
{
    path = path[0] == '/' ? path : text_of("%s/%s", scratch_dir(), path);
    const char *hex = RUN_OK("readelf -n '%s' | sed -n 's/.*Build ID: //p'", path);
    struct stat status;
    ASSERT_EQ(stat(path, &status), 0);

    uint32_t id = begin_definition(made, RECORD_MODULE);
    chunk_put_string(&made->chunk, path);
    chunk_put_number(&made->chunk, strlen(hex) / 2);
    for (; strlen(hex) >= 2; hex += 2)
        chunk_put_byte(&made->chunk, strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16));
    uint64_t numbers[] = {0x10000, 0x10000, 0x10000000, status.st_size,
                          status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        chunk_put_number(&made->chunk, numbers[i]);
    chunk_end_record(&made->chunk);
    return id;
}

uint32_t made_truncation(struct made *made, const char *reason)
{
    uint32_t id = begin_definition(made, RECORD_TRUNCATION);
    chunk_put_string(&made->chunk, reason);
    chunk_end_record(&made->chunk);
    return id;
}

static uint32_t begin_frame(struct made *made, uint32_t parent, unsigned first_byte, uint32_t owner)
{
    uint32_t id = begin_definition(made, RECORD_STACK);
    chunk_put_number(&made->chunk, parent);
    chunk_put_number(&made->chunk, 1);
    chunk_put_byte(&made->chunk, first_byte);
    chunk_put_number(&made->chunk, owner);
    return id;
}

uint32_t made_native(struct made *made, uint32_t parent, uint32_t module, uint64_t address,
                     unsigned flags)
{
    uint32_t id = begin_frame(made, parent, flags << FRAME_FLAGS_SHIFT, module);
    chunk_put_number(&made->chunk, address);
    chunk_end_record(&made->chunk);
    return id;
}

uint32_t made_method(struct made *made, uint32_t parent, const char *name,
                     enum sigwalk_frame_kind kind, int position, uint32_t line)
{
    const char *dot = strrchr(name, '.');
    uint32_t name_id = begin_definition(made, RECORD_NAME);
    chunk_put_bytes(&made->chunk, name, dot ? (size_t)(dot - name) : 0);
    chunk_put_string(&made->chunk, dot ? dot + 1 : name);
    chunk_put_string(&made->chunk, made->signature ? made->signature : "()V");
    chunk_put_string(&made->chunk, "Made.java");
    if (made->runtime)
        chunk_put_string(&made->chunk, made->runtime);
    chunk_end_record(&made->chunk);

    uint32_t id = begin_frame(made, parent, kind, name_id);
    chunk_put_signed(&made->chunk, position);
    chunk_put_number(&made->chunk, line);
    chunk_end_record(&made->chunk);
    return id;
}

uint32_t made_stack(struct made *made, const char *names)
{
    uint32_t node = 0;
    for (char *rest = text_of("%s", names), *name; (name = strsep(&rest, " "));)
        node = made_method(made, node, name, SIGWALK_FRAME_INTERPRETED, 0, 1);
    return node;
}

void made_sample(struct made *made, uint32_t node, uint64_t us, uint64_t weight)
{
    if (made->chunk.size > CAPACITY / 2)
        made_flush(made);
    chunk_put_byte(&made->chunk, RECORD_SAMPLE);
    chunk_put_number(&made->chunk, made->context);
    chunk_put_number(&made->chunk, node);
    chunk_put_signed(&made->chunk, (int64_t)(us - made->last_us));
    chunk_put_signed(&made->chunk, (int64_t)(weight - made->last_weight));
    made->last_us = us;
    made->last_weight = weight;
}

void made_numbers(struct made *made, enum record_tag tag, const uint64_t *numbers, size_t count)
{
    chunk_begin_record(&made->chunk, tag);
    for (size_t i = 0; i < count; i++)
        chunk_put_number(&made->chunk, numbers[i]);
    chunk_end_record(&made->chunk);
}

uint64_t address_of(const char *file, const char *symbol)
{
    const char *hex = RUN_OK("{ nm '%s'; nm -D '%s'; } 2>/dev/null | awk '$3 ~ /^%s$/ {print $1}'",
                             file, file, symbol);
    ASSERT_MSG(*hex, "%s has no symbol %s", file, symbol);
    return strtoull(hex, NULL, 16);
}
