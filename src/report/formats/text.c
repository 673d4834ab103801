#include "report/text.h"

static bool write_text(const struct profile *profile, const struct report_options *options,
                       FILE *out, GError **error)
{
    if (options->callers_of)
        return print_callers(out, profile, options, error);
    print_heading(out, profile);
    print_table(out, profile, options);
    return true;
}

static bool write_text_diff(const struct diff *diff, const struct report_options *options,
                            FILE *out, G_GNUC_UNUSED GError **error)
{
    print_diff_table(out, diff, options);
    return true;
}

const struct report_format text_format = {.name = "text",
                                          .ignores = "min",
                                          .suffixes = ".txt .text",
                                          .write = write_text,
                                          .write_diff = write_text_diff};
