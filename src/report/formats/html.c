/* One page that works offline: page/page.html, with the profile in its data element. */
#include "report/html/page_data.h"
#include "report/report.h"

#include <string.h>

#define DATA_TAG "<script id=\"data\" type=\"application/json\">"

/* Browsers hold no string longer than about 512 MB. */
enum { MAX_DATA_SIZE = 500 << 20 };

extern const char page_html[];

/* With no "<" in it, nothing can end the element or open a comment. */
static void write_script_text(const char *json, FILE *out)
{
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        fwrite(json, 1, (size_t)(bracket - json), out);
        fputs("\\u003c", out);
    }
    fputs(json, out);
}

/* Puts `data`. */
static bool write_page(json_object *data, FILE *out, GError **error)
{
    size_t size;
    const char *json = json_object_to_json_string_length(
        data, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &size);
    bool fits = json && size <= MAX_DATA_SIZE;
    if (fits) {
        const char *rest = strstr(page_html, DATA_TAG) + strlen(DATA_TAG);
        fwrite(page_html, 1, (size_t)(rest - page_html), out);
        write_script_text(json, out);
        fputs(rest, out);
    }
    json_object_put(data);
    return fits || fail(error,
                        "the page would be over %d MB, which browsers cannot open; "
                        "filter the report by time, thread or frame",
                        MAX_DATA_SIZE >> 20);
}

static bool write_html(const struct profile *profile, const struct report_options *options,
                       FILE *out, GError **error)
{
    return write_page(page_data_of_profile(profile, options->omits_source), out, error);
}

static bool write_html_diff(const struct diff *diff, const struct report_options *options,
                            FILE *out, GError **error)
{
    return write_page(page_data_of_diff(diff, options->omits_source), out, error);
}

const struct report_format html_format = {
    .name = "html",
    .ignores = "sort limit min",
    .suffixes = ".html .htm",
    .detail = DETAIL_THREADS | DETAIL_TIMELINE | DETAIL_ALL_METRICS,
    .write = write_html,
    .write_diff = write_html_diff,
};
