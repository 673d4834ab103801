/* The JSON that the page reads: PageData in page/model.js. */
#ifndef REPORT_HTML_PAGE_DATA_H
#define REPORT_HTML_PAGE_DATA_H

#include "profile/call_tree.h"
#include "profile/diff.h"

#include <json.h>

/* The caller puts the results. */
json_object *page_data_of_profile(const struct profile *profile);
json_object *page_data_of_diff(const struct diff *diff);

/* Adds modules, functions, frames and nodes. `profiles` holds the tree's sides, or NULL for one
 * that it lacks. Returns each call's node, for the caller to free. */
uint32_t *page_add_tree(json_object *data, const struct call_tree *tree,
                        const struct profile *const profiles[SIDES]);

/* Adds an empty array of numbers, which is kept as text: an object for each would take ten times
 * the memory. `table` owns it. */
GString *page_add_column(json_object *table, const char *key);
void column_append(GString *column, uint64_t number);

/* Adds `value`, and returns it. */
json_object *page_add(json_object *object, const char *key, json_object *value);

#endif
