/* Questions about the command's output. Patterns are PCRE. */
#ifndef STACKS_H
#define STACKS_H

#include "shell.h"

bool text_matches(const char *text, const char *pattern);

int count_lines(const char *text);

/* The share, from 0 to 1, of the weight in collapsed text whose stacks match. */
double stack_share(const char *collapsed, const char *pattern);

#define ASSERT_SHARE(collapsed, pattern, least)                                                    \
    ASSERT_MSG(stack_share(collapsed, pattern) >= (least),                                         \
               "%s has %.4f, under %.4f, of:\n%.8000s", pattern, stack_share(collapsed, pattern),  \
               (double)(least), collapsed)

/* The integer after the first occurrence of a key in `sigwalk stats --json`. */
int64_t json_integer(const char *json, const char *key);

#endif
