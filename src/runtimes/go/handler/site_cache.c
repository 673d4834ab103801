/* Go's code and tables never change, so an entry is good for as long as it stays. */
#include "runtimes/go/handler/site.h"

enum { CACHED_SCOPES = 13 };

_Static_assert(offsetof(struct go_site, scopes[CACHED_SCOPES]) == SIGWALK_CACHED_SIZE,
               "an entry holds the start of a site");

bool go_site_find(const struct go_view *view, uint64_t pc, struct go_site *site)
{
    if (sigwalk_cache_load(view->walk, pc, site))
        return true;
    if (!go_site_read(view, pc, site))
        return false;
    if (site->count <= CACHED_SCOPES)
        sigwalk_cache_store(view->walk, pc, site);
    return true;
}
