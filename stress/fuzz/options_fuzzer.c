/* The option parser. What it accepts must be spelled back as text that means the same. */
#include "fuzzer.h"

#include "options/options.h"

static void require_one_line(const char error[OPTION_ERROR_SIZE])
{
    REQUIRE(memchr(error, '\0', OPTION_ERROR_SIZE) && error[0], "the error has no text");
    REQUIRE(!strchr(error, '\n'), "the error is not one line: %s", error);
}

static void require_round_trip(const struct options *options)
{
    static char first[OPTIONS_STRING_SIZE], second[OPTIONS_STRING_SIZE];
    static struct options again;
    char error[OPTION_ERROR_SIZE];
    options_format(options, first);
    options_init(&again);
    REQUIRE(options_parse(&again, first, error), "'%s' does not parse: %s", first, error);
    options_format(&again, second);
    REQUIRE(strcmp(first, second) == 0, "'%s' comes back as '%s'", first, second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct options options;
    char error[OPTION_ERROR_SIZE] = "";
    char *text = strndup((const char *)data, size);
    options_init(&options);
    if (options_parse(&options, text, error) && options_check(&options, error))
        require_round_trip(&options);
    else
        require_one_line(error);
    free(text);
    return 0;
}
