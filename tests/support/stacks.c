#include "stacks.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

static pcre2_code *compile(const char *pattern)
{
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
    ASSERT_MSG(code, "bad pattern at %zu: %s", offset, pattern);
    return code;
}

static bool matches(const pcre2_code *code, const char *text, size_t size)
{
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    int result = pcre2_match(code, (PCRE2_SPTR)text, size, 0, 0, data, NULL);
    pcre2_match_data_free(data);
    ASSERT_MSG(result >= PCRE2_ERROR_NOMATCH, "matching failed with PCRE error %d", result);
    return result >= 0;
}

bool text_matches(const char *text, const char *pattern)
{
    pcre2_code *code = compile(pattern);
    bool found = matches(code, text, strlen(text));
    pcre2_code_free(code);
    return found;
}

double stack_share(const char *collapsed, const char *pattern)
{
    pcre2_code *code = compile(pattern);
    double matched = 0, total = 0;
    for (const char *line = collapsed, *end; (end = strchr(line, '\n')); line = end + 1) {
        const char *space = memrchr(line, ' ', end - line);
        ASSERT_MSG(space, "no weight in: %.*s", (int)(end - line), line);
        double weight = strtod(space, NULL);
        total += weight;
        if (matches(code, line, space - line))
            matched += weight;
    }
    pcre2_code_free(code);
    ASSERT_MSG(total > 0, "the profile is empty");
    return matched / total;
}

int64_t json_integer(const char *json, const char *key)
{
    const char *found = strstr(json, text_of("\"%s\"", key));
    ASSERT_MSG(found, "no %s in %s", key, json);
    char *start = strchr(found, ':') + 1, *end;
    int64_t value = strtoll(start, &end, 10);
    ASSERT_MSG(end > start, "%s is not a number in %s", key, json);
    return value;
}

int count_lines(const char *text)
{
    int count = 0;
    for (; (text = strchr(text, '\n')); text++)
        count++;
    return count;
}
