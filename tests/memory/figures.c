#include "figures.h"

#include <stdlib.h>
#include <string.h>

static int64_t weight_of(const char *collapsed, const char *pattern)
{
    int64_t sum = 0;
    char *rest = text_of("%s", collapsed);
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        char *space = strrchr(line, ' ');
        *space = '\0';
        sum += text_matches(line, pattern) ? strtoll(space + 1, NULL, 10) : 0;
    }
    return sum;
}

int64_t weight_in(const char *arguments, const char *pattern)
{
    return weight_of(RUN_OK("sigwalk report -f collapsed %s", arguments), pattern);
}

void assert_figures(const char *printed)
{
    const char *metrics[] = {"nativemem", "nativelive", "nativelock"}, *stacks[3] = {NULL};
    ASSERT_GT(count_lines(printed), 0);
    char *rest = text_of("%s", printed);
    for (const char *metric; (metric = strsep(&rest, " ")) && *metric;) {
        const char *function = strsep(&rest, " ");
        int64_t figure = strtoll(strsep(&rest, "\n"), NULL, 10);
        size_t i = 0;
        while (i < 2 && strcmp(metric, metrics[i]) != 0)
            i++;
        if (!stacks[i])
            stacks[i] = RUN_OK("sigwalk report -f collapsed --value %s", metric);
        int64_t weight = weight_of(stacks[i], text_of(";%s(;|$)", function));
        ASSERT_MSG(llabs(weight - figure) <= figure / 20, "%s of %s is %lld, not %lld:\n%.6000s",
                   metric, function, (long long)weight, (long long)figure, stacks[i]);
    }
}
