#include "options/options.h"
#include "package/manual.h"

/* Writes text so that roff takes none of it for a request, and options can be pasted. */
static void put_text(GString *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '.' && g_str_has_suffix(out->str, "\n"))
            g_string_append(out, "\\&");
        if (*text == '\\')
            g_string_append(out, "\\e");
        else if (*text == '-')
            g_string_append(out, "\\-");
        else if (*text == '\'')
            g_string_append(out, "\\(aq");
        else
            g_string_append_c(out, *text);
    }
}

/* Writes roff, in which each "%" stands for the next of `texts`. */
static void put_filled(GString *out, const char *roff, const char *const *texts)
{
    for (; *roff; roff++) {
        if (*roff == '%')
            put_text(out, *texts++);
        else
            g_string_append_c(out, *roff);
    }
}

#define PUT(out, roff, ...) put_filled(out, roff, (const char *[]){__VA_ARGS__})

static void put_heading(GString *out, const char *name, const char *section, const char *summary)
{
    g_autofree char *title = g_ascii_strup(name, -1);
    PUT(out, ".TH % % \"\" \"sigwalk %\"\n.nh\n.ad l\n.SH NAME\n% \\- %\n", title, section,
        SIGWALK_VERSION, name, summary);
}

static void put_flag(GString *out, const struct flag *flag)
{
    g_string_append(out, ".TP\n");
    if (flag->letter)
        PUT(out, "\\fB\\-%\\fR, ", (char[]){flag->letter, '\0'});
    PUT(out, "\\fB\\-\\-%\\fR", flag->name);
    if (flag->argument)
        PUT(out, " \\fI%\\fR", flag->argument);
    PUT(out, "\n%\n", flag->help);
}

void write_command_page(GString *out, const struct command *command)
{
    g_autofree char *name = g_strconcat("sigwalk-", command->name, NULL);
    put_heading(out, name, "1", command->summary);
    PUT(out, ".SH SYNOPSIS\n\\fBsigwalk %\\fR [OPTIONS] %\n.SH DESCRIPTION\n%\n.SH OPTIONS\n",
        command->name, command->operands,
        command->description ? command->description : command->summary);
    g_autoptr(GArray) flags = flags_of(command);
    for (guint i = 0; i < flags->len; i++)
        put_flag(out, &g_array_index(flags, struct flag, i));
    PUT(out, ".SH EXAMPLE\n.nf\n%\n.fi\n.SH SEE ALSO\n.BR sigwalk (1)\n", command->example);
}

static void put_agent_options(GString *out)
{
    g_string_append(out, ".SH ENVIRONMENT\n.TP\n.B SIGWALK_OPTIONS\n"
                         "The agent's options, with commas between them. A JVM takes the same "
                         "after \\fB\\-agentpath:libsigwalk\\-agent.so=\\fR.\n.RS\n");
    const struct option_info *option;
    for (size_t i = 0; (option = option_at(FOR_RECORD, i)); i++)
        PUT(out, ".TP\n\\fB%\\fR%\\fI%\\fR\n%\n", option->name, option->argument ? "=" : "",
            option->argument ? option->argument : "", option->help);
    g_string_append(out, ".RE\n");
}

void write_overview_page(GString *out)
{
    put_heading(out, "sigwalk", "1", "crash-safe sampling profiler for native programs and JVMs");
    g_string_append(out, ".SH SYNOPSIS\n\\fBsigwalk\\fR \\fICOMMAND\\fR [OPTIONS]\n.br\n"
                         "\\fBLD_PRELOAD=libsigwalk\\-agent.so\\fR \\fIPROGRAM\\fR...\n"
                         ".SH DESCRIPTION\nAn agent inside the program samples its stacks into a "
                         "capture, \\fIsigwalk.data\\fR by default. The other commands read it.\n"
                         ".SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++)
        PUT(out, ".TP\n.BR sigwalk\\-% (1)\n%\n", (*command)->name, (*command)->summary);
    put_agent_options(out);
    PUT(out, ".SH EXAMPLE\n.nf\n%\n.fi\n.SH SEE ALSO\n.BR sigwalk (3),\nand the manual in %\n",
        "sigwalk record -- xz -k big.tar\nsigwalk report -o flame.html", "share/doc/sigwalk");
}

/* Blank lines part a comment's paragraphs, and indented lines are a table. */
static void put_comment(GString *out, const char *comment)
{
    g_auto(GStrv) lines = g_strsplit(comment, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (line == lines || !**line)
            g_string_append(out, ".PP\n");
        if (**line)
            PUT(out, **line == ' ' ? ".nf\n%\n.fi\n" : "%\n", *line);
    }
}

/* A comment's first clause. */
static char *summary_of(const char *comment)
{
    g_auto(GStrv) clauses = g_regex_split_simple("[.:;](\\s|$)", comment, 0, 0);
    char *summary = g_strdelimit(g_strdup(*clauses ? *clauses : ""), "\n", ' ');
    if (!g_str_has_prefix(summary, "SIGWALK_"))
        *summary = g_ascii_tolower(*summary);
    return summary;
}

/* Adds the types that `code` names, and those that they name in turn. */
static void find_types(GPtrArray *found, const char *code, const GPtrArray *headers)
{
    for (guint i = 0; i < headers->len; i++) {
        const GPtrArray *types = ((const struct header *)headers->pdata[i])->types;
        for (guint j = 0; j < types->len; j++) {
            struct declaration *type = types->pdata[j];
            g_autofree char *pattern = g_strconcat(type->name, "\\b", NULL);
            if (!g_regex_match_simple(pattern, code, 0, 0) || g_ptr_array_find(found, type, NULL))
                continue;
            g_ptr_array_add(found, type);
            find_types(found, type->code, headers);
        }
    }
}

static void put_types(GString *out, const char *code, const GPtrArray *headers)
{
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    find_types(types, code, headers);
    for (guint i = 0; i < types->len; i++) {
        const struct declaration *type = types->pdata[i];
        PUT(out, i == 0 ? ".SH TYPES\n.SS %\n" : ".SS %\n", type->name);
        put_comment(out, type->comment);
        PUT(out, ".PP\n.nf\n%\n.fi\n", type->code);
    }
}

void write_function_page(GString *out, const struct declaration *function,
                         const struct header *header, const GPtrArray *headers)
{
    g_autofree char *summary = summary_of(function->comment);
    put_heading(out, function->name, "3", summary);
    PUT(out,
        ".SH SYNOPSIS\n.nf\n\\fB#include <sigwalk/%>\\fR\n.PP\n%\n.PP\n"
        "cc program.c $(pkg\\-config \\-\\-cflags \\-\\-libs %)\n.fi\n.SH DESCRIPTION\n",
        header->name, function->code,
        strstr(header->introduction, "libsigwalk-reader") ? "sigwalk-reader" : "sigwalk");
    put_comment(out, function->comment);
    put_types(out, function->code, headers);
    g_string_append(out, ".SH NOTES\n");
    put_comment(out, header->introduction);
    put_comment(out, function->remarks);
    g_string_append(out, ".SH SEE ALSO\n");
    for (guint i = 0; i < header->functions->len; i++)
        if (header->functions->pdata[i] != function)
            PUT(out, ".BR % (3),\n", ((struct declaration *)header->functions->pdata[i])->name);
    g_string_append(out, ".BR sigwalk (3)\n");
}
