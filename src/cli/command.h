/* What a subcommand declares. Parsing, help, the man page and completion all come from this. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

enum { EXIT_USAGE = 2 };

struct flag {
    const char *name;     /* after "--" */
    char letter;          /* after "-", or 0 */
    const char *argument; /* such as "FILE", or NULL for a switch */
    const char *help;
};

struct given_flag {
    const char *name;  /* the long name, however it was typed */
    const char *value; /* NULL for a switch */
};

struct invocation {
    const struct given_flag *flags; /* in the order typed */
    size_t flag_count;
    char **operands; /* ends with NULL */
    size_t operand_count;
    bool is_typed; /* by the user, and not made up by another command */
};

/* src/cli/commands/NAME.c defines `const struct command NAME_command`; the build lists them. */
struct command {
    const char *name;
    const char *summary;  /* one line */
    const char *operands; /* such as "[FILE...]" */
    const char *description;
    const char *example;
    /* The command's flag at `index`; false past the last. */
    bool (*flag_at)(size_t index, struct flag *flag);
    bool runs_program; /* flags end at the first operand */
    int (*run)(const struct invocation *invocation);
};

extern const struct command *const commands[]; /* by name; ends with NULL */

/* The last value given for a flag, or NULL. */
const char *flag_value(const struct invocation *invocation, const char *name);
bool flag_given(const struct invocation *invocation, const char *name);

/* The word as a shell would need it typed. g_free() it. */
char *quote_for_shell(const char *word);

/* Prints "sigwalk: ", the message and a newline on stderr. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

/* Complains that `word` is not a known `what`, and offers the nearest of `choices`, which ends
 * with NULL, or else lists them. */
void complain_of_unknown(const char *what, const char *word, const char *const *choices);

#endif
