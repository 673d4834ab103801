/* Go's code and tables never change, so an entry is good for as long as it stays. */
#include "os/handler/word_cache.h"
#include "runtimes/go/handler/site.h"

enum { CACHED_SCOPES = CACHED_WORDS - 1 };

_Static_assert(offsetof(struct go_site, scopes[CACHED_SCOPES]) == CACHED_WORDS * sizeof(uint64_t),
               "an entry holds the start of a site");

static struct word_cache sites;

bool go_site_find(const struct go_view *view, uint64_t pc, struct go_site *site)
{
    bool is_live = sigwalk_walk_is_live(view->walk);
    if (is_live && word_cache_load(&sites, pc, site))
        return true;
    if (!go_site_read(view, pc, site))
        return false;
    if (is_live && site->count <= CACHED_SCOPES)
        word_cache_store(&sites, pc, site);
    return true;
}
