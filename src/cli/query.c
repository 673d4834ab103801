#include "cli/query.h"

#include "cli/debuginfod.h"
#include "options/options.h"
#include "profile/clock_time.h"
#include "profile/language.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { QUIET_US = 500000, REDRAW_US = 100000 };

static const struct flag filters[] = {
    {"value", 0, "NAME",
     "what to measure: cpu, off-cpu, wall, samples, nativemem, nativelive, nativelock, alloc, "
     "live, lock, a perf event, or a trace's calls, instructions or time"},
    {"thread", 't', "NAME", "keep threads with this id or name; * and ? are wildcards"},
    {"process", 'p', "NAME", "keep processes with this id or name"},
    {"label", 'l', "KEY=VALUE", "keep samples with this label"},
    {"from", 0, "TIME",
     "keep samples from this long after the start, as 2s, or from a clock time, as 14:05"},
    {"to", 0, "TIME", "keep samples until this long after the start, or until a clock time"},
    {"include", 'I', "REGEX", "keep stacks with a frame that matches"},
    {"exclude", 'X', "REGEX", "leave out stacks with a frame that matches"},
    {"focus", 0, "REGEX", "keep stacks with a frame that matches, and start them there"},
    {"hide", 0, "REGEX", "drop the frames that match; their weight goes to the caller"},
    {"show", 0, "REGEX", "drop all frames but those that match; the total stays"},
    {"language", 0, "NAME", "drop all frames but those of java, python, go, js or native code"},
    {"no-inline", 0, NULL, "count inlined code as part of the function that holds it"},
    {"signatures", 0, NULL, "tell C++ and Java overloads apart by their parameters"},
    {"nanoseconds", 0, NULL, "take the weights in collapsed input as CPU time, not as counts"},
};

bool query_flag_at(const struct flag *flags, size_t count, size_t index, struct flag *flag)
{
    if (index >= count + G_N_ELEMENTS(filters))
        return false;
    *flag = index < count ? flags[index] : filters[index - count];
    return true;
}

static const char *const *values_of(struct query *query, const struct invocation *invocation,
                                    const char *name)
{
    if (!flag_given(invocation, name))
        return NULL;
    const char **values = g_new0(const char *, invocation->flag_count + 1), **next = values;
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (strcmp(invocation->flags[i].name, name) == 0)
            *next++ = invocation->flags[i].value;
    g_ptr_array_add(query->lists, values);
    return values;
}

static bool parse_time(const struct invocation *invocation, const char *name, uint64_t *ns,
                       const char **clock)
{
    const char *text = flag_value(invocation, name);
    char error[OPTION_ERROR_SIZE];
    if (!text || parse_duration(text, ns, error))
        return true;
    if (is_clock_time(text))
        *clock = text;
    else
        complain("--%s: %s; or a clock time, such as " CLOCK_TIME_EXAMPLES, name, error);
    return *clock != NULL;
}

static bool parse_languages(const char *const *lists, unsigned *languages)
{
    g_autofree char *joined = lists ? g_strjoinv(",", (char **)lists) : NULL;
    for (char *rest = joined, *name; (name = strsep(&rest, ","));) {
        g_strstrip(name);
        const char *wanted = g_ascii_strcasecmp(name, "javascript") == 0 ? "js" : name;
        size_t i = 0;
        while (language_names[i] && g_ascii_strcasecmp(language_names[i], wanted) != 0)
            i++;
        if (!language_names[i]) {
            complain_of_unknown("--language", name, language_names);
            return false;
        }
        *languages |= 1U << i;
    }
    return true;
}

static bool narrows(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        if (strcmp(filters[i].name, name) == 0)
            return strcmp(name, "value") != 0 && strcmp(name, "nanoseconds") != 0;
    return false;
}

static const char *describe_filters(struct query *query, const struct invocation *invocation)
{
    GString *text = g_string_new("");
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const struct given_flag *flag = &invocation->flags[i];
        if (!narrows(flag->name))
            continue;
        g_autofree char *value = flag->value ? quote_for_shell(flag->value) : NULL;
        g_string_append_printf(text, "%s--%s%s%s", text->len ? " " : "", flag->name,
                               value ? " " : "", value ? value : "");
    }
    char *description = g_string_free(text, false);
    g_ptr_array_add(query->lists, description);
    return description;
}

static struct {
    int64_t next_us;
    bool is_drawn;
} progress;

static void draw_progress(const char *step, uint64_t done, uint64_t total)
{
    int64_t now = g_get_monotonic_time();
    if (now < progress.next_us)
        return;
    fprintf(stderr, "\rsigwalk: %s %3.0f%%\033[K", step,
            100 * (double)MIN(done, total) / (double)MAX(total, 1));
    progress.next_us = now + REDRAW_US;
    progress.is_drawn = true;
}

static void erase_progress(void)
{
    if (progress.is_drawn)
        fputs("\r\033[K", stderr);
    progress.is_drawn = false;
}

/* Filters add up. Of any other flag's values, only the last would count. */
static bool has_no_overridden_flag(const struct invocation *invocation)
{
    static const char *const repeatable[] = {"thread", "process", "label", "include",  "exclude",
                                             "focus",  "hide",    "show",  "language", NULL};
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const struct given_flag *flag = &invocation->flags[i];
        const char *last = flag_value(invocation, flag->name);
        if (g_strcmp0(flag->value, last) != 0 && !g_strv_contains(repeatable, flag->name)) {
            complain("--%s takes one value, and was given both '%s' and '%s'", flag->name,
                     flag->value, last);
            return false;
        }
    }
    return true;
}

static char *fetch_below_progress(const char *file, const char *build_id)
{
    erase_progress();
    return fetch_from_debuginfod(file, build_id);
}

bool query_parse(struct query *query, const struct invocation *invocation)
{
    struct profile_request *request = &query->request;
    query->lists = g_ptr_array_new_with_free_func(g_free);
    *request = (struct profile_request){
        .value = flag_value(invocation, "value"),
        .threads = values_of(query, invocation, "thread"),
        .processes = values_of(query, invocation, "process"),
        .labels = values_of(query, invocation, "label"),
        .matching = values_of(query, invocation, "include"),
        .excluding = values_of(query, invocation, "exclude"),
        .focusing = values_of(query, invocation, "focus"),
        .hiding = values_of(query, invocation, "hide"),
        .showing = values_of(query, invocation, "show"),
        .no_inline = flag_given(invocation, "no-inline"),
        .signatures = flag_given(invocation, "signatures"),
        .description = describe_filters(query, invocation),
        .text_is_time = flag_given(invocation, "nanoseconds"),
        .progress = isatty(STDERR_FILENO) ? draw_progress : NULL,
        /* The commands that record also load profiles, and must never wait on the network. */
        .fetch = invocation->is_typed ? fetch_below_progress : NULL,
    };
    query->is_typed = invocation->is_typed;
    if (!has_no_overridden_flag(invocation) ||
        !parse_time(invocation, "from", &request->from_ns, &request->from_clock) ||
        !parse_time(invocation, "to", &request->to_ns, &request->to_clock) ||
        !parse_languages(values_of(query, invocation, "language"), &request->languages))
        return false;
    if (!flag_given(invocation, "to") || request->to_clock || request->to_ns > request->from_ns)
        return true;
    complain("--to must be later than %s", request->from_ns ? "--from" : "the start");
    return false;
}

void query_release(struct query *query)
{
    g_ptr_array_unref(query->lists);
}

static bool has_filter(const struct profile_request *request)
{
    return request->threads || request->processes || request->labels || request->matching ||
           request->excluding || request->focusing || has_time_range(request);
}

/* A day of one-minute files is more than the usual soft limit. */
void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

struct profile *query_read(struct query *query, char *const *paths)
{
    allow_many_files();
    progress.next_us = g_get_monotonic_time() + QUIET_US;
    g_autoptr(GError) error = NULL;
    struct profile *profile =
        profile_load(*paths ? (const char *const *)paths : (const char *[]){"sigwalk.data", NULL},
                     &query->request, &error);
    erase_progress();
    if (!profile)
        complain("%s", error->message);
    return profile;
}

static bool has_note(const struct profile *profile, const char *note)
{
    return profile && g_ptr_array_find_with_equal_func(profile->notes, note, g_str_equal, NULL);
}

/* `earlier` has had its warnings printed, or is NULL. */
static void print_warnings(const struct query *query, const struct profile *profile,
                           const struct profile *earlier)
{
    for (size_t i = 0; i < profile->notes->len; i++) {
        const char *note = profile->notes->pdata[i];
        if (is_information(note) && query->request.repeats_notes)
            complain("%s", note);
        else if (!is_information(note) && !was_told(profile, note) && !has_note(earlier, note))
            complain("warning: %s", note);
    }
    if (profile->tallies->len == 0 && has_filter(&query->request))
        complain("warning: no samples pass the filters");
}

bool query_accept(const struct query *query, const struct profile *profile,
                  const struct profile *other)
{
    if (query->request.text_is_time && !profile->has_text_input &&
        !(other && other->has_text_input)) {
        complain("--nanoseconds is for collapsed stacks, and a capture has its own units");
        return false;
    }
    /* A command that asks for a report has shown the capture's warnings already. */
    if (query->is_typed)
        print_warnings(query, profile, NULL);
    if (other)
        print_warnings(query, other, profile);
    return true;
}

struct profile *query_load(struct query *query, char *const *paths)
{
    struct profile *profile = query_read(query, paths);
    if (profile)
        print_warnings(query, profile, NULL);
    return profile;
}
