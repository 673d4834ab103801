/* The JSON that the page reads: PageData in page/profile.js. */
#ifndef REPORT_HTML_PAGE_DATA_H
#define REPORT_HTML_PAGE_DATA_H

#include "profile/call_tree.h"
#include "profile/diff.h"

#include <json.h>

/* The caller puts the results. */
json_object *page_data_of_profile(const struct profile *profile, bool omits_source);
json_object *page_data_of_diff(const struct diff *diff, bool omits_source);

struct page {
    json_object *data;
    const struct profile *profiles[SIDES]; /* the second is NULL but in a diff */
    uint32_t *node_of_stack[SIDES];
    bool omits_source;
};

static inline bool is_diff_page(const struct page *page)
{
    return page->profiles[AFTER] != NULL;
}

/* The page of one profile offers all its metrics, and that of a diff only the chosen value. */
static inline struct amount page_amount(const struct page *page, enum side side,
                                        const struct tally *tally)
{
    return is_diff_page(page) ? tally_value(page->profiles[side], tally) : tally->amount;
}

/* A trace's times are only those at which it was written. */
static inline bool has_timeline(const struct page *page)
{
    const struct profile *profile = page->profiles[0];
    return !is_diff_page(page) && profile->slices->len > 0 && !profile->value.is_exact;
}

/* Adds the call tree and what it refers to, and fills `node_of_stack`, for the caller to free. */
void page_add_tree(struct page *page);

/* Adds the threads, the timeline, and the weights. `series` is by metric, or NULL in a diff. */
void page_add_samples(const struct page *page, const uint32_t *series);

void page_add_heat(json_object *timeline, const struct profile *profile);

#endif
