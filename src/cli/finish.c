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
    fputs("sigwalk: ", stderr);
    print_totals(stderr, profile);
    fputc('\n', stderr);
    complain("wrote %s; see it with: sigwalk report%s%s", path, is_default ? "" : " ",
             is_default ? ""
             : is_plain ? path
                        : quoted);
}

bool finish_capture(const char *path)
{
    struct query query;
    query_parse(&query, &(struct invocation){0});
    struct profile *profile = query_load(&query, (char *[]){(char *)path, NULL});
    bool loaded = profile != NULL;
    g_autoptr(GError) error = NULL;
    if (loaded && !profile_save_symbols(profile, path, &error))
        complain("warning: %s", error->message);
    if (loaded)
        print_summary(profile, path);
    profile_free(profile);
    query_release(&query);
    return loaded;
}
