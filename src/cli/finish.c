#include "cli/finish.h"

#include "cli/query.h"
#include "profile/finish.h"
#include "report/text.h"

#include <string.h>

static void print_summary(const struct profile *profile, const char *path)
{
    g_autofree char *quoted = g_shell_quote(path);
    bool is_plain = !path[strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-+")];
    bool is_default = strcmp(path, "sigwalk.data") == 0;
    for (size_t i = 0; i < profile->notes->len; i++)
        if (is_information(profile->notes->pdata[i]))
            complain("%s", (const char *)profile->notes->pdata[i]);
    fputs("sigwalk: ", stderr);
    print_totals(stderr, profile);
    fputc('\n', stderr);
    complain("wrote %s; see it with: sigwalk report%s%s", path, is_default ? "" : " ",
             is_default ? ""
             : is_plain ? path
                        : quoted);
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
    return profile_save_note(path, note, error);
}

bool finish_whole_capture(const char *path, uint64_t charged_ns, bool was_killed)
{
    struct query query;
    query_parse(&query, &(struct invocation){0});
    struct profile *profile = query_load(&query, (char *[]){(char *)path, NULL});
    bool loaded = profile != NULL;
    g_autoptr(GError) error = NULL;
    if (loaded && !(profile_save_symbols(profile, path, &error) &&
                    reconcile(profile, path, charged_ns, was_killed, &error)))
        complain("warning: %s", error->message);
    if (loaded)
        print_summary(profile, path);
    profile_free(profile);
    query_release(&query);
    return loaded;
}

bool finish_capture(const char *path)
{
    return finish_whole_capture(path, 0, false);
}
