/* Collapsed text, from any tool: on each line, frames with ";" between them, then a weight. */
#include "profile/input.h"

#include <string.h>
#include <unistd.h>

/* No run is long enough for even its rarest stack to have this many samples. Weights that large
 * are times or periods, and one sample then stands for the smallest, up to the usual 10 ms. */
enum { TOO_MANY_SAMPLES = 100000, LARGEST_QUANTUM = 10000000 };

struct text {
    struct builder *builder;
    struct attribution attribution;
    uint64_t quantum; /* the weight of one sample */
};

struct line {
    char *frames;
    uint64_t weight;
};

static enum code_kind take_kind(char *name)
{
    static const char letters[] = "01ji";
    static const enum code_kind kinds[] = {KIND_INTERPRETED, KIND_C1, KIND_C2, KIND_INLINED};
    if (g_str_has_prefix(name, "[truncated:") || strcmp(name, "[unsampled]") == 0 ||
        strcmp(name, "[dropped]") == 0)
        return KIND_MARKER;
    size_t length = strlen(name), suffix = strlen("_[j]");
    if (length <= suffix || !g_str_has_prefix(name + length - suffix, "_[") ||
        name[length - 1] != ']')
        return KIND_NATIVE;
    const char *letter = strchr(letters, name[length - 2]);
    if (!letter)
        return KIND_NATIVE;
    name[length - suffix] = '\0';
    return kinds[letter - letters];
}

static void add_line(struct text *text, struct line line)
{
    struct builder *builder = text->builder;
    uint32_t stack = 0;
    enum code_kind kind = KIND_NATIVE;
    for (char *name; (name = strsep(&line.frames, ";"));) {
        if (!*g_strstrip(name))
            continue;
        kind = take_kind(name);
        const struct function *function =
            intern_function(builder, (struct function){.name = intern_text(builder, name)});
        struct source_frame frame = {function, builder->empty, 0, kind};
        stack = intern_stack(builder, stack, intern_location(builder, frame, -1, false));
    }
    if (stack == 0)
        stack = intern_stack(builder, 0, intern_marker(builder, "[truncated:no_frames]"));
    uint64_t samples = kind == KIND_MARKER ? 0 : MAX(line.weight / text->quantum, 1);
    add_sample(builder, &text->attribution, stack, 0, (struct amount){line.weight, samples});
}

static void find_quantum(struct text *text, struct line line)
{
    if (!g_str_has_suffix(line.frames, "[unsampled]"))
        text->quantum = MIN(text->quantum, line.weight);
}

/* Splits a line that has no blanks around it. Returns what is wrong with it, or NULL. */
static const char *split_line(char *start, struct line *line)
{
    char *number = start + strlen(start), *end;
    while (number > start && !g_ascii_isspace(number[-1]))
        number--;
    if (!g_ascii_isdigit(*number))
        return "it does not end with a count";
    line->weight = g_ascii_strtoull(number, &end, 10);
    if (*end == '.' && !end[1 + strspn(end + 1, "0")] && strlen(end) != strlen(".000"))
        end += strlen(end);
    if (*end)
        return "its count is not a whole number in plain digits";
    if (line->weight > INT64_MAX)
        return "its count is too large";
    size_t depth = 1;
    for (const char *next = start; (next = strchr(next, ';')); next++)
        depth++;
    if (depth > MAX_STACK_DEPTH)
        return "it has more than 65,536 frames";
    *number = '\0';
    line->frames = g_strchomp(start);
    return NULL;
}

enum { UTF16_MARK = 0xfeff, SWAPPED_MARK = 0xfffe };

static uint16_t unit_at(const struct input *input, uint64_t offset)
{
    uint16_t unit = 0;
    return pread(input->fd, &unit, sizeof unit, (off_t)offset) == sizeof unit ? unit : 0;
}

static bool ends_within_character(const struct input *input, uint16_t mark)
{
    uint16_t last = unit_at(input, input->size - sizeof last);
    unsigned high_byte = mark == UTF16_MARK ? last >> 8 : last & 0xff;
    return input->size % 2 || (high_byte & 0xfc) == 0xd8;
}

/* GLib aborts if a read of UTF-16 brings no whole character, so it sees neither the mark nor a
 * file that was cut. NULL for the latter. */
static GIOChannel *open_text(const struct input *input)
{
    uint16_t mark = unit_at(input, 0);
    const char *encoding = mark == UTF16_MARK     ? "UTF-16LE"
                           : mark == SWAPPED_MARK ? "UTF-16BE"
                                                  : NULL;
    if (encoding && ends_within_character(input, mark))
        return NULL;
    lseek(input->fd, encoding ? sizeof mark : 0, SEEK_SET);
    GIOChannel *channel = g_io_channel_unix_new(input->fd);
    g_io_channel_set_encoding(channel, encoding, NULL);
    g_io_channel_set_buffer_size(channel, 1 << 13);
    return channel;
}

static bool each_line(struct text *text, const struct input *input,
                      void (*take)(struct text *, struct line), GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autoptr(GIOChannel) channel = open_text(input);
    if (!channel)
        return fail(error, "%s is UTF-16 text that ends in the middle of a character", input->name);
    g_autoptr(GString) buffer = g_string_new("");
    g_autoptr(GError) cause = NULL;
    size_t number = 0, stacks = 0, done = 0;
    while (g_io_channel_read_line_string(channel, buffer, NULL, &cause) == G_IO_STATUS_NORMAL) {
        number++;
        show_progress(text->builder, "reading", done += buffer->len, input->size);
        char *start = buffer->str;
        start += g_str_has_prefix(start, byte_order_mark) ? strlen(byte_order_mark) : 0;
        struct line line;
        const char *problem = split_line(g_strstrip(start), &line);
        if (problem && (*start == '\0' || *start == '#'))
            continue;
        if (problem)
            return fail(error, "%s %s: line %zu is '%s', and %s", input->name,
                        stacks ? "has a bad stack"
                               : "is not a sigwalk capture, nor collapsed stacks",
                        number, intern_bytes(text->builder, start, strnlen(start, 100)), problem);
        stacks++;
        if (line.weight > 0)
            take(text, line);
    }
    if (cause)
        return fail(error, "cannot read %s: %s", input->name, cause->message);
    return stacks > 0 || fail(error, "%s is empty but for blank lines and comments", input->name);
}

bool read_collapsed(struct builder *builder, const struct input *input, GError **error)
{
    struct text text = {builder, .quantum = LARGEST_QUANTUM};
    if (!each_line(&text, input, find_quantum, error))
        return false;
    if (text.quantum < TOO_MANY_SAMPLES)
        text.quantum = 1;

    bool is_time = builder->request->text_is_time;
    const struct metric *metric =
        intern_metric(builder, intern_text(builder, is_time ? "cpu" : "count"),
                      is_time ? UNIT_NANOSECONDS : UNIT_COUNT, text.quantum);
    struct thread thread = {0, 0, builder->empty, intern_process(builder, 0, 0)};
    text.attribution = attribute_samples(builder, metric, thread, NULL, 0);
    return each_line(&text, input, add_line, error);
}
