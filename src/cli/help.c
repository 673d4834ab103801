#include "cli/help.h"

#include <glib.h>
#include <string.h>

enum { PAGE_WIDTH = 80, HELP_COLUMN = 26 };

/* Prints text that starts at `column`, and continues there on later lines. */
static void print_wrapped(FILE *out, const char *text, int column)
{
    size_t room = (size_t)(PAGE_WIDTH - column);
    while (*text) {
        size_t length = strcspn(text, "\n");
        const char *space = length > room ? memrchr(text, ' ', room + 1) : NULL;
        if (space)
            length = (size_t)(space - text);
        fprintf(out, "%.*s\n", (int)length, text);
        text += length + (text[length] != '\0');
        if (*text)
            fprintf(out, "%*s", column, "");
    }
}

static void print_flag(FILE *out, const struct flag *flag)
{
    int column = flag->letter ? fprintf(out, "  -%c, ", flag->letter) : fprintf(out, "      ");
    column += fprintf(out, "--%s", flag->name);
    if (flag->argument)
        column += fprintf(out, " %s", flag->argument);
    if (column + 2 > HELP_COLUMN) {
        fputc('\n', out);
        column = 0;
    }
    fprintf(out, "%*s", HELP_COLUMN - column, "");
    print_wrapped(out, flag->help, HELP_COLUMN);
}

void print_overview(FILE *out)
{
    fputs("usage: sigwalk COMMAND [OPTIONS]\n\n"
          "A crash-safe sampling profiler for native programs and JVMs.\n\nCommands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s%s\n", (*command)->name, (*command)->summary);
    fputs("\n'sigwalk COMMAND --help' describes one, and 'sigwalk --version' gives the version.\n"
          "\nExample:\n  sigwalk record -- xz -k big.tar\n  sigwalk report -o flame.html\n",
          out);
}

void print_help(const struct command *command, FILE *out)
{
    fprintf(out, "usage: sigwalk %s [OPTIONS] %s\n\n", command->name, command->operands);
    print_wrapped(out, command->description ? command->description : command->summary, 0);
    fputs("\nOptions:\n", out);
    struct flag flag;
    for (size_t i = 0; command->flag_at && command->flag_at(i, &flag); i++)
        print_flag(out, &flag);
    print_flag(out, &(struct flag){"help", 'h', NULL, "show this help"});

    fputs("\nExample:\n", out);
    g_auto(GStrv) lines = g_strsplit(command->example, "\n", 0);
    for (char **line = lines; *line; line++)
        fprintf(out, "  %s\n", *line);
}
