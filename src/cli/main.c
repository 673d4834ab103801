/* Finds the subcommand, parses its flags and runs it. */
#include "cli/help.h"
#include "profile/nearest.h"

#include <errno.h>
#include <getopt.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FLAGS = 64, FIRST_WITHOUT_LETTER = 256 };

/* A command's flags as getopt_long() wants them. The arrays end with a zero entry. */
struct grammar {
    struct option options[MAX_FLAGS + 1];
    const char *names[MAX_FLAGS + 1];
    char letters[2 * MAX_FLAGS + 3];
    int count;
};

static void add_flag(struct grammar *grammar, const struct flag *flag)
{
    g_assert(grammar->count < MAX_FLAGS);
    int index = grammar->count++;
    grammar->names[index] = flag->name;
    grammar->options[index] =
        (struct option){flag->name, flag->argument ? required_argument : no_argument, NULL,
                        flag->letter ? flag->letter : FIRST_WITHOUT_LETTER + index};
    char spelling[] = {flag->letter, flag->argument ? ':' : '\0', '\0'};
    g_strlcat(grammar->letters, spelling, sizeof grammar->letters);
}

static const char *name_of(const struct grammar *grammar, int code)
{
    for (int i = 0; i < grammar->count; i++)
        if (grammar->options[i].val == code)
            return grammar->names[i];
    return NULL;
}

static void complain_of_flag(const struct command *command, const struct grammar *grammar,
                             const char *typed)
{
    g_autofree char *word = g_strndup(typed, strcspn(typed, "="));
    g_autofree char *nearest = nearest_names(word + strspn(word, "-"), grammar->names, 1);
    if (nearest)
        complain("unknown option '%s'; did you mean '--%s'?", word, nearest);
    else
        complain("unknown option '%s'; 'sigwalk %s --help' lists them", word, command->name);
}

/* Reads the next flag. Returns 1, 0 past the last, or -1 after complaining. */
static int next_flag(const struct command *command, const struct grammar *grammar, int argc,
                     char **argv, struct given_flag *flag)
{
    int code = getopt_long(argc, argv, grammar->letters, grammar->options, NULL);
    if (code == -1)
        return 0;
    *flag = (struct given_flag){name_of(grammar, code), optarg};
    if (flag->name)
        return 1;

    const char *known = name_of(grammar, optopt);
    if (known)
        complain("--%s %s", known, code == ':' ? "needs a value" : "takes no value");
    else
        complain_of_flag(command, grammar,
                         optopt ? (char[]){'-', (char)optopt, '\0'} : argv[optind - 1]);
    return -1;
}

static int run_command(const struct command *command, int argc, char **argv)
{
    struct grammar grammar = {0};
    g_strlcpy(grammar.letters, command->runs_program ? "+:" : ":", sizeof grammar.letters);
    add_flag(&grammar, &(struct flag){.name = "help", .letter = 'h'});
    struct flag flag;
    for (size_t i = 0; command->flag_at && command->flag_at(i, &flag); i++)
        add_flag(&grammar, &flag);

    g_autoptr(GArray) flags = g_array_new(false, false, sizeof(struct given_flag));
    struct given_flag given;
    int status;
    while ((status = next_flag(command, &grammar, argc, argv, &given)) > 0)
        g_array_append_val(flags, given);
    if (status < 0)
        return EXIT_USAGE;

    struct invocation invocation = {(struct given_flag *)flags->data, flags->len, argv + optind,
                                    (size_t)(argc - optind), .is_typed = true};
    if (!flag_given(&invocation, "help"))
        return command->run(&invocation);
    print_help(command, stdout);
    return EXIT_SUCCESS;
}

static const struct command *find_command(const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        g_ptr_array_add(names, (char *)(*command)->name);
    }
    g_ptr_array_add(names, "--help");
    g_ptr_array_add(names, "--version");
    g_ptr_array_add(names, NULL);
    complain_of_unknown("command", name, (const char *const *)names->pdata);
    return NULL;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){"--version", "-V", "version", NULL}, argv[1])) {
        puts("sigwalk " SIGWALK_VERSION);
        return EXIT_SUCCESS;
    }
    bool wants_help = g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1]);
    if (wants_help && argc == 2) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    const struct command *command = find_command(argv[wants_help ? 2 : 1]);
    if (!command)
        return EXIT_USAGE;
    if (!wants_help)
        return run_command(command, argc - 1, argv + 1);
    print_help(command, stdout);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS) {
        complain("cannot write the output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
