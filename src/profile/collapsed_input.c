/* Collapsed text, from any tool: on each line, frames with ";" between them, then a weight. */
#include "profile/input.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* No run is long enough for even its rarest stack to have this many samples. Weights that large
 * are times or periods, and one sample then stands for the smallest, up to the usual 10 ms. */
enum { TOO_MANY_SAMPLES = 100000, LARGEST_QUANTUM = 10000000 };

/* What the first reading finds out about a file's lines as a whole. */
struct survey {
    size_t stacks, with_two_weights, with_fraction, with_point, maybe_grouped;
    size_t first_with_point, first_with_hash; /* line numbers, or 0 */
    long double total;
};

struct text {
    struct builder *builder;
    struct attribution attribution;
    uint64_t quantum; /* the weight of one sample */
    struct survey survey;
    double owed; /* by rounding so far, to the lines that follow */
};

struct line {
    size_t number;
    char *frames;
    uint64_t weight;
    double fraction; /* on top of the weight */
    bool has_point;
    bool maybe_grouped; /* as in 12.345, where the point may set off thousands */
    bool has_two_weights;
};

static enum code_kind take_kind(char *name)
{
    static const char letters[] = "01ji";
    static const enum code_kind kinds[] = {KIND_INTERPRETED, KIND_C1, KIND_C2, KIND_INLINED};
    if (is_marker_name(name))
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
    text->owed += line.fraction;
    if (line.fraction > 0 && text->owed >= 0.5) {
        line.weight++;
        text->owed--;
    }
    if (line.weight == 0)
        return;
    struct builder *builder = text->builder;
    uint32_t stack = 0;
    enum code_kind kind = KIND_NATIVE;
    for (char *name; (name = strsep(&line.frames, ";"));) {
        if (!*g_strstrip(name))
            continue;
        kind = take_kind(name);
        const struct function *function = intern_function(
            builder, (struct function){.name = intern_text(builder, name), .is_imported = true});
        struct source_frame frame = {function, builder->empty, 0, kind};
        stack = intern_stack(builder, stack, intern_location(builder, frame, -1, false));
    }
    if (stack == 0)
        stack = intern_stack(builder, 0, intern_marker(builder, "[truncated:no_frames]"));
    uint64_t samples = kind == KIND_MARKER ? 0 : MAX(line.weight / text->quantum, 1);
    add_sample(builder, &text->attribution, stack, 0, (struct amount){line.weight, samples});
}

static void survey_line(struct text *text, struct line line)
{
    if (line.weight > 0 && !g_str_has_suffix(line.frames, "[unsampled]"))
        text->quantum = MIN(text->quantum, line.weight);
    else if (line.fraction > 0)
        text->quantum = 1;
    struct survey *survey = &text->survey;
    survey->stacks++;
    survey->total += (long double)line.weight + (long double)line.fraction;
    survey->with_two_weights += line.has_two_weights;
    survey->with_fraction += line.fraction > 0;
    survey->with_point += line.has_point;
    survey->maybe_grouped += line.maybe_grouped;
    if (line.has_point && !survey->first_with_point)
        survey->first_with_point = line.number;
    if (*line.frames == '#' && !survey->first_with_hash)
        survey->first_with_hash = line.number;
}

/* Refuses a file that can be read in two ways, and notes what was assumed of any other. */
static bool judge_survey(struct text *text, const char *name, GError **error)
{
    const struct survey *survey = &text->survey;
    if (survey->stacks == 0)
        return fail(error, "%s is empty but for blank lines and comments", name);
    if (survey->with_two_weights == survey->stacks)
        return fail(error,
                    "%s has two weights on each line, as a diff does: keep one of them, or if the "
                    "first is part of a name, put a ';' after it",
                    name);
    if (survey->with_point && survey->maybe_grouped == survey->with_point)
        return fail(error,
                    "%s: the count on line %zu has a point before its last three digits, which "
                    "may mark decimals or thousands: remove the points, or add a 0 to a decimal",
                    name, survey->first_with_point);
    if (survey->with_fraction && survey->total < (long double)survey->stacks)
        return fail(error,
                    "%s has weights that are mostly below 1, which rounding would lose: multiply "
                    "them, as from seconds to microseconds",
                    name);
    if (survey->total > (long double)INT64_MAX)
        return fail(error, "%s has counts whose sum is too large", name);
    if (survey->with_fraction)
        add_note(text->builder, "%s has fractional weights, which were rounded; the total is kept",
                 name);
    if (survey->first_with_hash)
        add_note(text->builder,
                 "%s: line %zu was read as a stack; if it is a comment, put a space after its '#'",
                 name, survey->first_with_hash);
    return true;
}

/* The length of the number at the start of the text, such as 12, 0.5 or 1e+06; 0 for none. */
static size_t number_length(const char *text)
{
    char *end = (char *)text;
    if (g_ascii_isdigit(text[*text == '.']))
        g_ascii_strtod(text, &end);
    return MIN((size_t)(end - text), strspn(text, G_CSET_DIGITS ".eE+-"));
}

/* Returns what is wrong with the weight, or NULL. */
static const char *parse_weight(const char *number, struct line *line)
{
    size_t length = number_length(number), digits = strspn(number, G_CSET_DIGITS);
    if (*number == '-' && number_length(number + 1))
        return "its count is negative";
    if (length == 0)
        return "it does not end with a count";
    if (number[length])
        return "its count is not a number in plain digits";
    double value = g_ascii_strtod(number, NULL);
    if (value >= (double)INT64_MAX)
        return "its count is too large";
    bool has_exponent = strpbrk(number, "eE");
    line->weight = has_exponent ? (uint64_t)value : g_ascii_strtoull(number, NULL, 10);
    line->fraction = has_exponent ? fmod(value, 1) : g_ascii_strtod(number + digits, NULL);
    line->has_point = number[digits] == '.';
    line->maybe_grouped = line->has_point && !has_exponent && digits >= 1 && digits <= 3 &&
                          *number != '0' && length == digits + strlen(".000");
    return NULL;
}

static char *last_word(const char *start, char *end)
{
    while (end > start && !g_ascii_isspace(end[-1]))
        end--;
    return end;
}

/* A frame too may start with '#', as in Ruby's #<Class:Foo>. */
static bool is_comment(const char *line)
{
    return *line == '#' && (g_ascii_isspace(line[strspn(line, "#")]) || !strchr(line, ';'));
}

/* Splits a line that has no blanks around it. Returns what is wrong with it, or NULL. */
static const char *split_line(char *start, struct line *line)
{
    char *number = last_word(start, start + strlen(start));
    const char *problem = parse_weight(number, line);
    if (problem)
        return problem;
    size_t depth = 1;
    for (const char *next = start; (next = strchr(next, ';')); next++)
        depth++;
    if (depth > MAX_STACK_DEPTH)
        return "it has more than 65,536 frames";
    *number = '\0';
    line->frames = g_strchomp(start);
    const char *before = last_word(start, start + strlen(start));
    line->has_two_weights = before > start && number_length(before) == strlen(before);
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
        if (!*g_strstrip(start) || is_comment(start))
            continue;
        struct line line = {.number = number};
        const char *problem = split_line(start, &line);
        if (problem && *start == '#')
            continue;
        if (problem)
            return fail(error, "%s %s: line %zu is '%s', and %s", input->name,
                        stacks ? "has a bad stack"
                               : "is not a sigwalk capture, nor collapsed stacks",
                        number, intern_bytes(text->builder, start, strnlen(start, 100)), problem);
        stacks++;
        take(text, line);
    }
    return !cause || fail(error, "cannot read %s: %s", input->name, cause->message);
}

bool read_collapsed(struct builder *builder, const struct input *input, GError **error)
{
    struct text text = {builder, .quantum = LARGEST_QUANTUM};
    if (!each_line(&text, input, survey_line, error) || !judge_survey(&text, input->name, error))
        return false;
    if (text.quantum < TOO_MANY_SAMPLES)
        text.quantum = 1;

    bool is_time = builder->request->text_is_time;
    const struct metric *metric =
        intern_metric(builder, intern_text(builder, is_time ? "cpu" : "count"),
                      is_time ? UNIT_NANOSECONDS : UNIT_COUNT, text.quantum);
    struct thread thread = {.name = builder->empty, .process = intern_process(builder, 0, 0)};
    text.attribution = attribute_samples(builder, metric, thread, NULL, 0);
    return each_line(&text, input, add_line, error);
}
