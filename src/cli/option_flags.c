/* The option table, seen as a command's flags. */
#include "cli/launch.h"

#include <string.h>

/* The flag says what the file is for; strings follow async-profiler and call it "file". */
static const char *flag_name(const struct option_info *option)
{
    return strcmp(option->name, "file") == 0 ? "output" : option->name;
}

bool option_flag_at(enum option_use use, size_t index, struct flag *flag)
{
    const struct option_info *option = option_at(use, index);
    if (option)
        *flag = (struct flag){flag_name(option), option->letter, option->argument, option->help};
    return option != NULL;
}

static bool set_from_flag(struct options *options, enum option_use use,
                          const struct given_flag *flag, char error[OPTION_ERROR_SIZE])
{
    const struct option_info *option;
    for (size_t i = 0; (option = option_at(use, i)); i++)
        if (strcmp(flag_name(option), flag->name) == 0)
            return options_set(options, option->name, flag->value, error);
    return true;
}

bool options_from_flags(const struct invocation *invocation, enum option_use use,
                        struct options *options)
{
    char error[OPTION_ERROR_SIZE];
    bool is_good = true;
    options_init(options);
    for (size_t i = 0; is_good && i < invocation->flag_count; i++)
        is_good = set_from_flag(options, use, &invocation->flags[i], error);
    if (is_good && options_check(options, error))
        return true;
    complain("%s", error);
    return false;
}
