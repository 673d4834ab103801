#include "package/manual.h"
#include "report/report.h"

#include <string.h>

/* The words that a flag takes, with spaces between them, or NULL when it takes others too. */
static char *choices_of(const struct command *command, const struct flag *flag)
{
    if (flag->argument && strchr(flag->argument, '|'))
        return g_strdelimit(g_strdup(flag->argument), "|", ' ');
    if (!g_str_equal(flag->name, "format"))
        return NULL;
    GString *names = g_string_new("");
    for (const struct report_format *const *format = report_formats; *format; format++)
        if ((*format)->write_diff || !g_str_equal(command->name, "diff"))
            g_string_append_printf(names, "%s%s", names->len ? " " : "", (*format)->name);
    return g_string_free(names, false);
}

static bool takes_path(const struct flag *flag)
{
    return flag->argument &&
           g_strv_contains((const char *[]){"FILE", "OUT", "DIR", NULL}, flag->argument);
}

typedef void put_flag_function(GString *out, const struct command *command,
                               const struct flag *flag);

static void put_flags(GString *out, const struct command *command, put_flag_function *put)
{
    g_autoptr(GArray) flags = flags_of(command);
    for (guint i = 0; i < flags->len; i++)
        put(out, command, &g_array_index(flags, struct flag, i));
}

static void put_bash_name(GString *out, G_GNUC_UNUSED const struct command *command,
                          const struct flag *flag)
{
    g_string_append_printf(out, " --%s", flag->name);
}

static void put_bash_value(GString *out, const struct command *command, const struct flag *flag)
{
    if (!flag->argument)
        return;
    g_autofree char *choices = choices_of(command, flag);
    g_string_append_printf(out, "    %s:--%s", command->name, flag->name);
    if (flag->letter)
        g_string_append_printf(out, " | %s:-%c", command->name, flag->letter);
    if (takes_path(flag))
        g_string_append(out, ") return 0 ;;\n");
    else
        g_string_append_printf(out, ") words='%s' ;;\n", choices ? choices : "");
}

/* An empty reply falls back to file names. */
static const char bash_function[] =
    "_sigwalk() {\n"
    "    local command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]} words i\n"
    "    local previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    COMPREPLY=()\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        [[ ${COMP_WORDS[i]} == -- ]] || continue\n"
    "        ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
    "        return 0\n"
    "    done\n"
    "    if [[ $word == = ]]; then\n"
    "        word=\n"
    "    elif [[ $previous == = ]]; then\n"
    "        previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    case $command:$previous in\n"
    "@VALUES@"
    "    *)\n"
    "        ((COMP_CWORD > 1)) || command=\n"
    "        case $command:$word in\n"
    "@FLAGS@"
    "        :* | help:*) words='--help --version help@COMMANDS@' ;;\n"
    "        *) return 0 ;;\n"
    "        esac\n"
    "        ;;\n"
    "    esac\n"
    "    compopt +o default 2>/dev/null\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
    "}\n"
    "complete -o default -F _sigwalk sigwalk\n";

void write_bash_completion(GString *out)
{
    g_autoptr(GString) names = g_string_new("");
    g_autoptr(GString) flags = g_string_new("");
    g_autoptr(GString) values = g_string_new("");
    for (const struct command *const *command = commands; *command; command++) {
        g_string_append_printf(names, " %s", (*command)->name);
        g_string_append_printf(flags, "        %s:-*) words='", (*command)->name);
        put_flags(flags, *command, put_bash_name);
        g_string_append(flags, "' ;;\n");
        put_flags(values, *command, put_bash_value);
    }
    g_string_append(out, bash_function);
    g_string_replace(out, "@COMMANDS@", names->str, 1);
    g_string_replace(out, "@FLAGS@", flags->str, 1);
    g_string_replace(out, "@VALUES@", values->str, 1);
}

static void put_quoted(GString *out, const char *text)
{
    g_autofree char *line = g_strdelimit(g_strdup(text), "\n", ' ');
    g_autofree char *quoted = g_shell_quote(line);
    g_string_append_printf(out, " %s", quoted);
}

static void put_zsh_flag(GString *out, const struct command *command, const struct flag *flag)
{
    g_autoptr(GString) rest = g_string_new(flag->help);
    g_string_replace(rest, "]", "\\]", 0);
    g_string_append_c(g_string_prepend_c(rest, '['), ']');
    g_autofree char *choices = choices_of(command, flag);
    if (choices)
        g_string_append_printf(rest, ":value:(%s)", choices);
    else if (flag->argument)
        g_string_append(rest, takes_path(flag) ? ":file:_files" : ":value: ");

    g_string_append_printf(out, " \\\n        '*--%s%s'", flag->name, flag->argument ? "=" : "");
    g_autofree char *line = g_strdelimit(g_strdup(rest->str), "\n", ' ');
    g_autofree char *quoted = g_shell_quote(line);
    g_string_append(out, quoted);
    if (flag->letter)
        g_string_append_printf(out, " '*-%c%s'%s", flag->letter, flag->argument ? "+" : "", quoted);
}

void write_zsh_completion(GString *out)
{
    g_string_append(out, "#compdef sigwalk\nif ((CURRENT == 2)); then\n    local -a names=(");
    for (const struct command *const *command = commands; *command; command++) {
        g_autofree char *entry = g_strconcat((*command)->name, ":", (*command)->summary, NULL);
        put_quoted(out, entry);
    }
    g_string_append(out, ")\n    _describe command names\n    return\nfi\n"
                         "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const struct command *const *command = commands; *command; command++) {
        g_string_append_printf(out, "%s)\n    _arguments -S", (*command)->name);
        put_flags(out, *command, put_zsh_flag);
        g_string_append_printf(out, " \\\n        '%s' ;;\n",
                               (*command)->runs_program ? "(-)*::program:_normal"
                                                        : "*:file:_files");
    }
    g_string_append(out, "esac\n");
}

static void put_fish_flag(GString *out, const struct command *command, const struct flag *flag)
{
    g_autofree char *choices = choices_of(command, flag);
    g_string_append_printf(out, "complete -c sigwalk -n '__fish_seen_subcommand_from %s' -l %s",
                           command->name, flag->name);
    if (flag->letter)
        g_string_append_printf(out, " -s %c", flag->letter);
    if (flag->argument)
        g_string_append(out, takes_path(flag) ? " -r" : " -x");
    if (choices)
        g_string_append_printf(out, " -a '%s'", choices);
    put_quoted(g_string_append(out, " -d"), flag->help);
    g_string_append_c(out, '\n');
}

void write_fish_completion(GString *out)
{
    for (const struct command *const *command = commands; *command; command++) {
        g_string_append_printf(out, "complete -c sigwalk -n __fish_use_subcommand -f -a %s -d",
                               (*command)->name);
        put_quoted(out, (*command)->summary);
        g_string_append_c(out, '\n');
        put_flags(out, *command, put_fish_flag);
    }
}
