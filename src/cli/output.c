#include "cli/output.h"

#include "capture/format.h"
#include "os/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TERMINAL_ROWS = 40, USUAL_WIDTH = 80 };

static const double default_min_percent = 0.5;

/* The index of the flag's value among the choices; 0 when it is absent, -1 after complaining. */
static int parse_choice(const struct invocation *invocation, const char *name,
                        const char *const *choices)
{
    const char *text = flag_value(invocation, name);
    if (!text)
        return 0;
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(choices[i], text) == 0)
            return i;
    g_autofree char *what = g_strconcat("--", name, NULL);
    complain_of_unknown(what, text, choices);
    return -1;
}

/* Leaves `count` alone if the flag is absent. */
static bool parse_count(const struct invocation *invocation, const char *name, const char *of,
                        size_t *count)
{
    const char *text = flag_value(invocation, name);
    guint64 number = *count;
    if (text && !g_ascii_string_to_unsigned(text, 10, 0, G_MAXSIZE, &number, NULL)) {
        complain("--%s takes a number of %s, not '%s'", name, of, text);
        return false;
    }
    *count = number;
    return true;
}

static size_t terminal_width(void)
{
    struct winsize size = {0};
    guint64 columns = USUAL_WIDTH;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
        return size.ws_col;
    if (g_getenv("COLUMNS"))
        g_ascii_string_to_unsigned(g_getenv("COLUMNS"), 10, 1, G_MAXUINT16, &columns, NULL);
    return columns;
}

static int parse_grouping(struct output *output, const struct invocation *invocation)
{
    static const char *const choices[] = {"symbol",  "module", "thread",    "process", "line",
                                          "program", "pool",   "label:KEY", NULL};
    const char *text = flag_value(invocation, "by");
    size_t length = strlen("label");
    if (!text || g_ascii_strncasecmp(text, "label", length) != 0 || !strchr(":=", text[length]))
        return parse_choice(invocation, "by", choices);
    if (!text[length] || !text[length + 1]) {
        complain("--by label needs the label's key, as in --by label:route");
        return -1;
    }
    output->label = text + length + 1;
    return BY_LABEL;
}

static bool parse_options(struct output *output, const struct invocation *invocation)
{
    struct report_options *options = &output->options;
    int by = parse_grouping(output, invocation);
    int sort =
        by < 0 ? -1 : parse_choice(invocation, "sort", (const char *[]){"self", "total", NULL});
    if (sort < 0)
        return false;
    options->by = (enum grouping)by;
    options->by_total = sort == 1;
    options->kinds = flag_given(invocation, "kinds");
    options->omits_source = flag_given(invocation, "no-source");
    options->callers_of = flag_value(invocation, "callers");
    if (!parse_count(invocation, "limit", "rows", &options->limit) ||
        !parse_count(invocation, "width", "columns", &options->width))
        return false;

    const char *min = flag_value(invocation, "min");
    char *end = NULL;
    options->min_share = (min ? g_ascii_strtod(min, &end) : default_min_percent) / 100;
    if (min && (end == min || end[strspn(end, " %")] ||
                !(options->min_share >= 0 && options->min_share <= 1))) {
        complain("--min takes a percentage from 0 to 100, not '%s'", min);
        return false;
    }
    return true;
}

static const struct report_format *parse_format(const char *name, const char *path)
{
    const struct report_format *format = name   ? report_format_named(name)
                                         : path ? report_format_of_file(path)
                                                : NULL;
    if (format)
        return format;
    if (!name) {
        const char *suffix = path ? strrchr(path, '.') : NULL;
        if (suffix && !strchr(suffix, '/'))
            complain(
                "warning: no format goes by the suffix '%s', so this is text; -f picks another",
                suffix);
        return report_format_named("text");
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct report_format *const *known = report_formats; *known; known++)
        g_ptr_array_add(names, (char *)(*known)->name);
    g_ptr_array_add(names, NULL);
    complain_of_unknown("format", name, (const char *const *)names->pdata);
    return NULL;
}

static bool is_table(const struct report_format *format)
{
    return format == report_format_named("text");
}

/* `names` has spaces between them. */
static bool lacks_flags(const struct invocation *invocation, const char *names, const char *what)
{
    g_auto(GStrv) ignored = g_strsplit(names, " ", 0);
    for (char **name = ignored; *name; name++) {
        if (flag_given(invocation, *name)) {
            complain("--%s has no effect on %s", *name, what);
            return false;
        }
    }
    return true;
}

static bool heeds_every_flag(const struct output *output, const struct invocation *invocation)
{
    g_autofree char *format = g_strdup_printf("the %s format", output->format->name);
    bool is_tree = output->format == report_format_named("tree");
    if (!lacks_flags(invocation, output->format->ignores, format))
        return false;
    if (output->format != report_format_named("html") &&
        !lacks_flags(invocation, "no-source", format))
        return false;
    if (!is_table(output->format))
        return lacks_flags(invocation, is_tree ? "callers" : "callers width", format);
    if (output->options.callers_of)
        return lacks_flags(invocation, "by kinds sort", "--callers");
    if (!groups_contexts(output->options.by))
        return true;
    g_autofree char *table = g_strconcat("a table by ", flag_value(invocation, "by"), NULL);
    return lacks_flags(invocation, "kinds sort", table);
}

/* `record -o` names the capture, so it is an easy slip to give `report -o` the same. */
static bool would_destroy_input(const char *path, const struct invocation *invocation)
{
    struct stat target, input;
    if (stat(path, &target) != 0 || !S_ISREG(target.st_mode))
        return false;
    for (char **name = invocation->operands; *name; name++)
        if (stat(*name, &input) == 0 && input.st_dev == target.st_dev &&
            input.st_ino == target.st_ino)
            return true;
    char magic[CAPTURE_MAGIC_SIZE] = "";
    FILE *file = fopen(path, "re");
    bool is_capture = file && fread(magic, sizeof magic, 1, file) == 1 &&
                      memcmp(magic, CAPTURE_MAGIC, sizeof magic) == 0;
    if (file)
        fclose(file);
    return is_capture;
}

bool output_parse(struct output *output, const struct invocation *invocation)
{
    const char *path = flag_value(invocation, "output");
    *output = (struct output){.path = g_strcmp0(path, "-") == 0 ? NULL : path};
    bool to_terminal = !output->path && isatty(STDOUT_FILENO);
    output->options.limit = to_terminal ? TERMINAL_ROWS : 0;
    output->options.width = to_terminal ? terminal_width() : 0;
    if (output->path && would_destroy_input(path, invocation)) {
        complain("-o %s would overwrite a capture or an input; name another file", path);
        return false;
    }
    g_autofree char *lower = g_ascii_strdown(path ? path : "", -1);
    if (g_str_has_suffix(lower, ".data")) {
        complain("-o %s is the name of a capture, and this writes a report; use a suffix such as "
                 ".txt or .html",
                 path);
        return false;
    }
    output->format = parse_format(flag_value(invocation, "format"), output->path);
    if (!output->format || !parse_options(output, invocation) ||
        !heeds_every_flag(output, invocation))
        return false;
    if (output->format->is_binary && to_terminal) {
        complain("%s is a binary format: name a file with -o", output->format->name);
        return false;
    }
    bool needs_threads = groups_contexts(output->options.by) && !output->label;
    output->detail = output->format->detail | (needs_threads ? DETAIL_THREADS : 0);
    return true;
}

void output_prepare(const struct output *output, struct profile *profile, bool for_diff)
{
    if (output->options.by != BY_SYMBOL && !is_table(output->format))
        root_stacks_in_groups(profile, output->options.by, for_diff);
}

int output_write(const struct output *output, const struct profile *profile,
                 const struct diff *diff)
{
    int fd = output->path ? open_safely(output->path, O_WRONLY | O_TRUNC) : STDOUT_FILENO;
    if (fd < 0) {
        complain("cannot write %s: %s", output->path, open_error_text(fd));
        return EXIT_FAILURE;
    }
    FILE *out = output->path ? fdopen(fd, "w") : stdout;
    g_autoptr(GError) error = NULL;
    if (out && diff)
        output->format->write_diff(diff, &output->options, out, &error);
    else if (out)
        output->format->write(profile, &output->options, out, &error);

    bool written = out && !ferror(out);
    if (out && (output->path ? fclose(out) : fflush(out)) != 0)
        written = false;
    if (error)
        complain("%s", error->message);
    else if (!written)
        complain("cannot write %s: %s", output->path ? output->path : "the output",
                 strerror(errno));
    return written && !error ? EXIT_SUCCESS : EXIT_FAILURE;
}
