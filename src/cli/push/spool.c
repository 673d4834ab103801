#include "cli/push/spool.h"

#include "cli/push/outgoing.h"
#include "os/handler/kernel.h"
#include "os/safe_open.h"
#include "profile/symbols/origin.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_STORE_PAUSE_S = 30, LONGEST_FILE_PAUSE_S = 3600 };

enum file_state { FILE_BEING_WRITTEN, FILE_WAITING, FILE_DONE };

struct entry {
    struct stat status; /* when `state` was found */
    enum file_state state;
    bool is_refused;
    unsigned failures;
    int64_t next_try_us;
    uint64_t sent_end; /* by this process, which holds even if the file could not be marked */
};

bool spool_init(struct spool *spool, const char *url, const struct invocation *invocation)
{
    *spool = (struct spool){.sets = g_array_new(false, false, sizeof(struct file_set)),
                            .told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            .entries = g_hash_table_new(g_str_hash, g_str_equal)};
    const char *keep = flag_value(invocation, "keep");
    if (keep && !g_ascii_string_to_unsigned(keep, 10, 1, G_MAXINT, &spool->keep, NULL))
        complain("--keep takes a number of files, from 1 up, and not '%s'", keep);
    else if (!url && (flag_given(invocation, "name") || flag_given(invocation, "tag")))
        complain("--name and --tag are for a store: give its address with --push");
    else
        return !url || store_init(&spool->store, url, invocation);
    return false;
}

/* Doubles from a second up. It is a little random, so that a fleet does not retry in step. */
static int64_t time_of_retry(unsigned failures, int64_t longest_s)
{
    double seconds = (double)MIN(INT64_C(1) << MIN(failures - 1, 20), longest_s);
    return g_get_monotonic_time() +
           (int64_t)(seconds * g_random_double_range(0.75, 1) * G_USEC_PER_SEC);
}

/* A problem that lasts is told once. */
static bool is_news(struct spool *spool, const char *problem)
{
    enum { MOST_REMEMBERED = 100 };
    if (g_hash_table_size(spool->told) == MOST_REMEMBERED)
        g_hash_table_remove_all(spool->told);
    return g_hash_table_add(spool->told, g_strdup(problem));
}

static void warn_of_missing_names(struct spool *spool, const struct profile *profile)
{
    for (guint i = 0; i < profile->mappings->len; i++) {
        const struct origin *origin = origin_of(profile->mappings->pdata[i]);
        if (origin->problem && is_news(spool, origin->mapping.path))
            complain("warning: %s %s, so the store gets no names for its code",
                     origin->mapping.path, origin->problem);
    }
}

static void note_failure(struct spool *spool, struct entry *entry, const char *path,
                         const struct receipt *receipt)
{
    if (is_news(spool, receipt->problem))
        complain("warning: %s waits on disk: %s", path, receipt->problem);
    entry->is_refused = receipt->verdict == VERDICT_REFUSED;
    if (receipt->verdict != VERDICT_UNAVAILABLE)
        entry->next_try_us = time_of_retry(++entry->failures, LONGEST_FILE_PAUSE_S);
    if (entry->is_refused)
        return;
    int64_t asked_us = MIN(receipt->retry_after_s, LONGEST_FILE_PAUSE_S) * G_USEC_PER_SEC;
    int64_t usual_us = time_of_retry(++spool->store_failures, LONGEST_STORE_PAUSE_S);
    spool->next_try_us = MAX(usual_us, g_get_monotonic_time() + asked_us);
}

static struct receipt refusal(const char *problem)
{
    struct receipt receipt = {.verdict = VERDICT_REFUSED};
    g_strlcpy(receipt.problem, problem, sizeof receipt.problem);
    return receipt;
}

static struct receipt send_samples(struct spool *spool, const struct outgoing *capture)
{
    struct profile_request request;
    g_autoptr(GError) error = NULL;
    struct profile *profile = outgoing_load(capture, &request, &error);
    if (!profile)
        return refusal(error->message);
    struct receipt receipt = {.verdict = VERDICT_TAKEN};
    if (profile->tallies->len > 0) {
        warn_of_missing_names(spool, profile);
        receipt = store_send(&spool->store, profile);
        spool->sent += receipt.verdict == VERDICT_TAKEN;
    }
    if (profile->tallies->len > 0 && receipt.verdict == VERDICT_TAKEN && spool->store_failures) {
        complain("the store takes files again");
        g_hash_table_remove_all(spool->told);
        spool->store_failures = 0;
    }
    profile_free(profile);
    return receipt;
}

static bool open_entry(const struct spool *spool, const struct entry *entry, const char *path,
                       bool to_send, struct outgoing *capture)
{
    if (!outgoing_open(capture, path, to_send))
        return false;
    capture->sent_end = MAX(spool->sends_again ? 0 : capture->sent_end, entry->sent_end);
    return true;
}

static struct receipt send_file(struct spool *spool, struct entry *entry, const char *path)
{
    struct outgoing capture;
    if (!open_entry(spool, entry, path, true, &capture)) {
        /* Another pusher may have sent and removed it. */
        entry->state = errno == ENOENT ? FILE_DONE : FILE_WAITING;
        g_autofree char *problem =
            g_strconcat("it cannot be marked as sent: ", g_strerror(errno), NULL);
        return entry->state == FILE_DONE ? (struct receipt){0} : refusal(problem);
    }
    bool has_unsent = outgoing_has_unsent(&capture);
    struct receipt receipt = capture.is_foreign ? refusal("it is not a capture that can be read")
                             : has_unsent       ? send_samples(spool, &capture)
                                                : (struct receipt){.verdict = VERDICT_TAKEN};
    if (receipt.verdict == VERDICT_TAKEN) {
        entry->state = FILE_DONE;
        int result = has_unsent ? outgoing_mark_sent(&capture) : 0;
        if (result != 0)
            complain("warning: %s was sent, but a later command would send it again, since it "
                     "cannot be marked: %s",
                     path, g_strerror(-result));
        if (result != 0 || spool->sends_again)
            entry->sent_end = capture.samples_end;
    }
    outgoing_close(&capture);
    return receipt;
}

static enum file_state find_state(const struct spool *spool, const struct entry *entry,
                                  const char *path)
{
    if (capture_has_writer(path))
        return FILE_BEING_WRITTEN;
    if (!spool->store.url)
        return FILE_DONE;
    struct outgoing capture;
    if (!open_entry(spool, entry, path, false, &capture))
        return FILE_WAITING;
    outgoing_close(&capture);
    return capture.is_foreign || outgoing_has_unsent(&capture) ? FILE_WAITING : FILE_DONE;
}

static bool is_unchanged(const struct stat *before, const struct stat *now)
{
    return before->st_ino == now->st_ino && before->st_size == now->st_size &&
           nanoseconds_of(before->st_mtim) == nanoseconds_of(now->st_mtim);
}

static bool is_ours(const struct spool *spool, const struct found_file *file)
{
    return file->status.st_ino != spool->passed_over &&
           (!spool->own_files_only || file->status.st_uid == geteuid());
}

/* Lists the files, and leaves an entry for each and for no other. */
static GArray *survey(struct spool *spool)
{
    GArray *files = file_sets_list(spool->sets);
    g_autoptr(GHashTable) before = spool->entries;
    spool->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = files->len; i-- > 0;) {
        const struct found_file *file = &g_array_index(files, struct found_file, i);
        if (!is_ours(spool, file)) {
            g_array_remove_index(files, i);
            continue;
        }
        const struct entry *known = g_hash_table_lookup(before, file->path);
        struct entry entry =
            known && known->status.st_ino == file->status.st_ino ? *known : (struct entry){0};
        if (entry.state == FILE_BEING_WRITTEN || !is_unchanged(&entry.status, &file->status))
            entry.state = find_state(spool, &entry, file->path);
        entry.status = file->status;
        g_hash_table_insert(spool->entries, g_strdup(file->path), g_memdup2(&entry, sizeof entry));
    }
    return files;
}

static const char *path_at(const GArray *files, guint index)
{
    return g_array_index(files, struct found_file, index).path;
}

/* Returns whether it tried any. */
static bool send_due_files(struct spool *spool, const GArray *files, bool hurries)
{
    bool has_tried = false;
    int64_t now_us = g_get_monotonic_time();
    if (!hurries && now_us < spool->next_try_us)
        return false;
    /* Files that have failed go last, so that none can hold up the others for good. */
    for (guint i = 0; i < 2 * files->len && !spool->is_stopping; i++) {
        const char *path = path_at(files, i < files->len ? i : i - files->len);
        struct entry *entry = g_hash_table_lookup(spool->entries, path);
        bool is_due = now_us >= entry->next_try_us || (hurries && !entry->is_refused);
        bool goes_last = entry->failures > 1;
        if (entry->state != FILE_WAITING || !is_due || goes_last != (i >= files->len))
            continue;
        has_tried = true;
        struct receipt receipt = send_file(spool, entry, path);
        if (receipt.verdict != VERDICT_TAKEN)
            note_failure(spool, entry, path, &receipt);
        if (receipt.verdict > VERDICT_REFUSED)
            break;
    }
    return has_tried;
}

static void remove_oldest(struct spool *spool, const GArray *files)
{
    uint64_t newer = 0;
    bool is_overfull = false;
    for (guint i = files->len; spool->keep && i-- > 0;) {
        const struct entry *entry = g_hash_table_lookup(spool->entries, path_at(files, i));
        struct stat now;
        if (entry->state == FILE_BEING_WRITTEN || newer++ < spool->keep)
            continue;
        is_overfull |= entry->state == FILE_WAITING;
        if (entry->state == FILE_DONE && lstat(path_at(files, i), &now) == 0 &&
            is_unchanged(&entry->status, &now) && unlink(path_at(files, i)) != 0 &&
            errno != ENOENT) {
            if (!spool->is_overfull)
                complain("warning: cannot remove %s: %s", path_at(files, i), g_strerror(errno));
            spool->is_overfull = is_overfull = true;
        }
    }
    if (is_overfull && !spool->is_overfull)
        complain("warning: there are more files than --keep allows, since those not yet sent stay");
    spool->is_overfull = is_overfull;
}

static struct spool_census census_of(const struct spool *spool)
{
    struct spool_census census = {0};
    GHashTableIter all;
    g_hash_table_iter_init(&all, spool->entries);
    for (struct entry *entry; g_hash_table_iter_next(&all, NULL, (void **)&entry);) {
        census.done += entry->state == FILE_DONE;
        census.being_written += entry->state == FILE_BEING_WRITTEN;
        census.waiting += entry->state == FILE_WAITING;
        census.worth_retrying += entry->state == FILE_WAITING && !entry->is_refused;
    }
    return census;
}

struct spool_census spool_count(struct spool *spool)
{
    g_array_unref(survey(spool));
    return census_of(spool);
}

struct spool_census spool_run_round(struct spool *spool, bool hurries)
{
    uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    GArray *files = survey(spool);
    spool->survey_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    if (send_due_files(spool, files, hurries)) {
        g_array_unref(files);
        files = survey(spool);
    }
    remove_oldest(spool, files);
    g_array_unref(files);
    return census_of(spool);
}

int spool_pause_ms(const struct spool *spool, int least_ms)
{
    enum { LONGEST_MS = 10000 };
    return (int)CLAMP(100 * spool->survey_ns / NS_PER_MS, (uint64_t)least_ms, LONGEST_MS);
}

void spool_save_old_files(const struct spool *spool)
{
    g_autoptr(GArray) files = file_sets_list(spool->sets);
    for (guint i = 0; i < files->len; i++) {
        const struct found_file *file = &g_array_index(files, struct found_file, i);
        int stem = (int)(strlen(file->path) - strlen(".old"));
        g_autofree char *suffix = g_strdup_printf(".%ju.old", (uintmax_t)file->status.st_ino);
        if (!g_str_has_suffix(file->path, ".old") || g_str_has_suffix(file->path, suffix) ||
            !is_ours(spool, file) || find_state(spool, &(struct entry){0}, file->path) == FILE_DONE)
            continue;
        g_autofree char *saved = g_strdup_printf("%.*s%s", stem, file->path, suffix);
        if (rename(file->path, saved) != 0)
            complain("warning: cannot rename %s: %s", file->path, g_strerror(errno));
    }
}
