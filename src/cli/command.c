#include "cli/command.h"

#include "profile/nearest.h"

#include <glib.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct given_flag *last_given(const struct invocation *invocation, const char *name)
{
    for (size_t i = invocation->flag_count; i-- > 0;)
        if (strcmp(invocation->flags[i].name, name) == 0)
            return &invocation->flags[i];
    return NULL;
}

const char *flag_value(const struct invocation *invocation, const char *name)
{
    const struct given_flag *flag = last_given(invocation, name);
    return flag ? flag->value : NULL;
}

bool flag_given(const struct invocation *invocation, const char *name)
{
    return last_given(invocation, name) != NULL;
}

char *quote_for_shell(const char *word)
{
    size_t plain = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-+=:,");
    return plain > 0 && !word[plain] ? g_strdup(word) : g_shell_quote(word);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "sigwalk: %s\n", message);
}

void complain_of_unknown(const char *what, const char *word, const char *const *choices)
{
    g_autofree char *nearest = nearest_names(word, choices, 1);
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    if (nearest)
        complain("unknown %s '%s'; did you mean '%s'?", what, word, nearest);
    else
        complain("unknown %s '%s'; the choices are %s", what, word, all);
}
