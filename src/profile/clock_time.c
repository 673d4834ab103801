#include "profile/clock_time.h"

#include "profile/profile.h"

enum { NS_PER_US = 1000, LAST_YEAR = 2500 };

/* ISO 8601 and its looser spellings, with a date, a time or both. */
static const char pattern[] =
    "^\\s*(?=\\d)(?<date>\\d{4}-\\d\\d-\\d\\d)?(?:(?(date)(?:T|\\s+))(?<hour>\\d\\d?):(?<minute>"
    "\\d\\d)"
    "(?::(?<second>\\d\\d(?:[.,]\\d+)?))?)?\\s*(?<zone>Z|UTC|[+-]\\d\\d(?::?\\d\\d)?)?\\s*$";

/* Returns NULL if the text is none. With no date of its own, it takes that of `day`. */
static GDateTime *parse(const char *text, GDateTime *day, bool *has_date)
{
    *has_date = true;
    if (g_regex_match_simple("^@\\d{1,10}(\\.\\d+)?$", text, G_REGEX_RAW, 0)) {
        g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
        return g_date_time_add_seconds(epoch, g_ascii_strtod(text + 1, NULL));
    }
    if (g_regex_match_simple("^\\d{8}-\\d{6}$", text, G_REGEX_RAW, 0)) {
        g_autofree char *as_in_file_names = g_strdup_printf("%.8sT%sZ", text, text + 9);
        return g_date_time_new_from_iso8601(as_in_file_names, NULL);
    }
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return NULL;
    g_autofree char *joined = g_match_info_expand_references(
        match, "\\g<date>|\\g<hour>|\\g<minute>|\\g<second>|\\U\\g<zone>", NULL);
    g_auto(GStrv) parts = g_strsplit(joined, "|", 0);
    g_autofree char *other_date = g_date_time_format(day, "%F");
    *has_date = *parts[0];
    g_autofree char *whole =
        g_strdup_printf("%sT%.*s%s:%s:%s%s", *has_date ? parts[0] : other_date,
                        2 - (int)strlen(parts[1]), "00", parts[1], *parts[2] ? parts[2] : "00",
                        *parts[3] ? parts[3] : "00", *parts[4] == 'U' ? "Z" : parts[4]);
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    return g_date_time_new_from_iso8601(whole, local);
}

static GDateTime *local_time_of(uint64_t ns)
{
    return g_date_time_new_from_unix_local((int64_t)(ns / NS_PER_US / G_USEC_PER_SEC));
}

static uint64_t ns_of(GDateTime *time)
{
    return (uint64_t)(g_date_time_to_unix(time) * G_USEC_PER_SEC +
                      g_date_time_get_microsecond(time)) *
           NS_PER_US;
}

bool is_clock_time(const char *text)
{
    g_autoptr(GDateTime) today = g_date_time_new_now_local();
    g_autoptr(GDateTime) time = parse(text, today, &(bool){0});
    return time && g_date_time_to_unix(time) > 0 && g_date_time_get_year(time) <= LAST_YEAR;
}

static uint64_t distance_to_span(uint64_t ns, uint64_t first_ns, uint64_t last_ns)
{
    return ns < first_ns ? first_ns - ns : ns > last_ns ? ns - last_ns : 0;
}

bool place_clock_time(const char *text, bool is_end, uint64_t first_ns, uint64_t last_ns,
                      uint64_t *ns, GError **error)
{
    g_autoptr(GDateTime) first_day = local_time_of(first_ns);
    uint64_t nearest = UINT64_MAX;
    /* Its zone may be a day off ours. A span that goes past these days has it twice within them. */
    for (int days = -2; days <= 3; days++) {
        bool has_date;
        g_autoptr(GDateTime) day = g_date_time_add_days(first_day, days);
        g_autoptr(GDateTime) time = parse(text, day, &has_date);
        uint64_t distance = time ? distance_to_span(ns_of(time), first_ns, last_ns) : UINT64_MAX;
        if (time && days == 0 && (is_end ? ns_of(time) > last_ns : ns_of(time) < first_ns))
            distance = 1;
        if (distance == 0 && nearest == 0 && !has_date)
            return fail(error, "%s comes on several days of this profile: give the date too", text);
        if (distance < nearest) {
            nearest = distance;
            *ns = ns_of(time);
        }
    }
    return nearest != UINT64_MAX || fail(error, "'%s' is not a time", text);
}

char *spell_clock_time(uint64_t ns)
{
    g_autoptr(GDateTime) time = local_time_of(ns);
    return g_date_time_format(time, "%F %T%:z");
}
