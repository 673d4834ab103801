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

static void put_heading(GString *out, const char *name, const char *summary)
{
    g_autofree char *title = g_ascii_strup(name, -1);
    PUT(out, ".TH % 1 \"\" \"sigwalk %\"\n.nh\n.ad l\n.SH NAME\n% \\- %\n", title, SIGWALK_VERSION,
        name, summary);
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
    put_heading(out, name, command->summary);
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
    put_heading(out, "sigwalk", "crash-safe sampling profiler for native programs and JVMs");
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
