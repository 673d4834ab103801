#include "cli/finish.h"

#include "cli/output.h"
#include "cli/query.h"
#include "options/file_name.h"
#include "os/safe_open.h"
#include "profile/finish.h"
#include "report/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void print_summary(const struct profile *profile)
{
    fputs("sigwalk: ", stderr);
    print_totals(stderr, profile);
    fputc('\n', stderr);
    print_other_metrics(stderr, profile, "sigwalk: ");
}

static void print_next_step(const char *path)
{
    g_autofree char *quoted = quote_for_shell(path);
    bool is_default = strcmp(path, "sigwalk.data") == 0;
    complain("wrote %s; see it with: sigwalk report%s%s", path, is_default ? "" : " ",
             is_default ? "" : quoted);
}

/* A raw exit_group, a static child and the teardown of a process all use time unseen. */
static bool reconcile(struct profile *profile, const char *path, uint64_t charged_ns,
                      bool was_killed, GError **error)
{
    bool shows_cpu = g_strv_contains((const char *[]){"cpu", "wall", NULL}, profile->value.name);
    if (!shows_cpu || charged_ns <= profile->totals.cpu_ns)
        return true;
    uint64_t missing_ns = charged_ns - profile->totals.cpu_ns;
    if (!was_killed) {
        profile->value.total.weight += missing_ns;
        return profile_save_unsampled(profile, path, missing_ns, error);
    }
    g_autofree char *note =
        g_strdup_printf("the last %s of CPU time were lost when the command was killed",
                        spell_quantity((char[QUANTITY_SIZE]){0}, missing_ns, UNIT_NANOSECONDS));
    complain("warning: %s", note);
    return profile_save_note(path, note, error) && profile_save_told(path, note, error);
}

static bool save_told(const struct profile *profile, const char *path, GError **error)
{
    for (size_t i = 0; i < profile->notes->len; i++)
        if (!is_information(profile->notes->pdata[i]) &&
            !profile_save_told(path, profile->notes->pdata[i], error))
            return false;
    return true;
}

/* Adds the symbols and the missing time. Returns NULL, having said why, if it cannot be read. */
static struct profile *complete(const char *path, uint64_t charged_ns, bool was_killed,
                                struct query *query)
{
    query_parse(query, &(struct invocation){0});
    query->request.detail = DETAIL_ALL_METRICS;
    query->request.repeats_notes = true;
    struct profile *profile = query_load(query, (char *[]){(char *)path, NULL});
    g_autoptr(GError) error = NULL;
    if (profile &&
        !(profile_save_symbols(profile, path, &error) && save_told(profile, path, &error) &&
          reconcile(profile, path, charged_ns, was_killed, &error)))
        complain("warning: %s", error->message);
    return profile;
}

bool finish_capture(const char *path)
{
    struct query query;
    struct profile *profile = complete(path, 0, false, &query);
    bool loaded = profile != NULL;
    if (loaded) {
        print_summary(profile);
        print_next_step(path);
    }
    profile_free(profile);
    query_release(&query);
    return loaded;
}

/* Its own name may have passed to another file, as in a loop with no %n. */
static char *path_of_descriptor(const struct capture_file *file)
{
    return g_strdup_printf("/proc/self/fd/%d", file->fd);
}

static struct stat status_of(const struct capture_file *file)
{
    struct stat status = {0};
    fstat(file->fd, &status);
    return status;
}

bool is_in_place(const struct capture_file *file)
{
    struct stat named, own = status_of(file);
    return stat(file->path, &named) == 0 && named.st_dev == own.st_dev &&
           named.st_ino == own.st_ino;
}

static bool copy_to(const struct capture_file *file, int fd, GError **error)
{
    g_autofree char *path = path_of_descriptor(file);
    g_autoptr(GMappedFile) bytes = g_mapped_file_new(path, false, error);
    if (!bytes)
        return false;
    FILE *out = fdopen(dup(fd), "a");
    size_t size = g_mapped_file_get_length(bytes);
    bool copied = out && fwrite(g_mapped_file_get_contents(bytes), 1, size, out) == size;
    return (out && fclose(out) == 0 && copied) ||
           fail(error, "cannot write %s: %s", file->path, g_strerror(errno));
}

static bool write_report(const struct capture_file *file, const struct options *options,
                         GError **error)
{
    g_autofree char *path = path_of_descriptor(file);
    const char *paths[] = {path, NULL};
    struct given_flag flags[] = {{"format", options_report_format(options)},
                                 {"output", file->report}};
    struct invocation invocation = {flags, G_N_ELEMENTS(flags), (char **)paths, 1, false};
    struct output output;
    bool written = false;
    if (output_parse(&output, &invocation)) {
        struct profile_request request = {.detail = output.detail};
        struct profile *profile = profile_load(paths, &request, NULL);
        written = profile && output_write(&output, profile, NULL) == EXIT_SUCCESS;
        profile_free(profile);
    }
    return written ||
           fail(error, "%s was not written; the capture is kept as %s", file->report, file->path);
}

static bool is_whole(const struct capture_file *file, GError **error)
{
    return !file->error || fail(error, "samples were lost: cannot write %s: %s", file->path,
                                g_strerror(file->error));
}

/* Sends a complete capture where it was asked for, and in that form. */
static bool deliver(const struct capture_file *file, const struct options *options, GError **error)
{
    if (!is_whole(file, error))
        return false;
    if (file->stream >= 0)
        return copy_to(file, file->stream, error);
    return !file->report || write_report(file, options, error);
}

bool finish_quietly(struct capture_file *file, const struct options *options, GError **error)
{
    g_autofree char *path = path_of_descriptor(file);
    struct profile_request request = {0};
    if (status_of(file).st_size == 0 && !file->error) {
        if (is_in_place(file))
            unlink(file->path);
        return false;
    }
    struct profile *profile = profile_load((const char *[]){path, NULL}, &request, NULL);
    bool has_symbols = profile && profile_save_symbols(profile, path, NULL);
    profile_free(profile);
    if (!deliver(file, options, error))
        return false;
    if (file->report && !names_one_file(options) && is_in_place(file))
        unlink(file->path);
    else if (file->stream < 0 && !file->report && status_of(file).st_nlink == 0 &&
             pattern_has(options->file, "ptn"))
        return fail(error, "%s was deleted while it was being written", file->path);
    return has_symbols || file->report || fail(error, "cannot add symbols to %s", file->path);
}

/* A build that cleans its folder, say, would else take the whole profile with it. */
static bool put_back(struct capture_file *file, GError **error)
{
    if (file->stream >= 0 || is_in_place(file))
        return true;
    if (status_of(file).st_nlink > 0) {
        g_autofree char *link = path_of_descriptor(file), *before = file->path;
        char *now = g_file_read_link(link, NULL);
        file->path = now ? now : g_strdup(before);
        complain("warning: %s was renamed while it was being written", before);
        return true;
    }
    int fd = open_capture(file->path, true);
    if (fd < 0)
        return fail(error, "%s was deleted during the run, and cannot be written again: %s",
                    file->path, open_error_text(fd));
    complain("warning: %s was deleted during the run, so it has been written again", file->path);
    bool copied = copy_to(file, fd, error);
    close(file->fd);
    file->fd = fd;
    return copied;
}

static void explain_empty(const struct command_outcome *outcome, const GPtrArray *problems)
{
    if (outcome->obstacle && outcome->is_observed)
        complain("the capture is empty: %s%s", outcome->obstacle,
                 problems->len ? "" : ", and ended before it could be sampled from outside");
    else if (outcome->obstacle)
        complain("the capture is empty: %s, so preloading cannot reach it", outcome->obstacle);
    else if (problems->len == 0)
        complain("the capture is empty: no process was running while the recording was on");
    for (size_t i = 0; i < problems->len; i++)
        complain("%s%s", outcome->obstacle || i > 0 ? "" : "the capture is empty: ",
                 (const char *)problems->pdata[i]);
}

static void save_problems(const char *path, const struct command_outcome *outcome,
                          const GPtrArray *problems)
{
    g_autofree char *obstacle =
        !outcome->obstacle ? NULL
        : outcome->is_observed
            ? g_strconcat("note: ", outcome->obstacle, ", so it was sampled from outside", NULL)
            : g_strconcat(outcome->obstacle, ", so it was not sampled", NULL);
    for (size_t i = obstacle ? 0 : 1; i <= problems->len; i++) {
        const char *text = i == 0 ? obstacle : problems->pdata[i - 1];
        if (!profile_save_note(path, text, NULL))
            complain("warning: %s", text);
    }
}

static bool missed_every_sample(const struct profile *profile, const struct options *options)
{
    enum { INTERVALS = 25 }; /* too many to miss by chance */
    return profile->totals.samples == 0 && !options->delay_ns &&
           profile->totals.cpu_ns / INTERVALS > MAX(options->interval_ns, 10000000);
}

bool finish_and_sum_up(struct capture_file *file, const struct options *options,
                       const struct command_outcome *outcome, const GPtrArray *problems)
{
    g_autoptr(GError) error = NULL;
    if (!is_whole(file, &error) || !put_back(file, &error)) {
        complain("%s", error->message);
        return false;
    }
    if (status_of(file).st_size == 0) {
        explain_empty(outcome, problems);
        return false;
    }
    g_autofree char *path = file->stream < 0 ? g_strdup(file->path) : path_of_descriptor(file);
    struct query query;
    save_problems(path, outcome, problems);
    struct profile *profile = complete(path, outcome->cpu_ns, outcome->was_killed, &query);
    bool is_delivered = profile && deliver(file, options, &error);
    if (error)
        complain("%s", error->message);
    if (is_delivered && !outcome->is_observed && missed_every_sample(profile, options))
        complain("warning: no sample was taken: the program blocked our signal or replaced its "
                 "handler; start it by itself, and sample it with `sigwalk record -p PID`");
    if (is_delivered)
        print_summary(profile);
    if (is_delivered && file->report)
        complain("wrote %s, and its capture %s", file->report, file->path);
    else if (is_delivered && file->stream < 0)
        print_next_step(file->path);
    profile_free(profile);
    query_release(&query);
    return is_delivered;
}
