/* Short ways to build JSON. What is added belongs to its parent. */
#ifndef REPORT_HTML_PAGE_JSON_H
#define REPORT_HTML_PAGE_JSON_H

#include <glib.h>
#include <json.h>
#include <stdbool.h>
#include <stdint.h>

/* Adds `value`, and returns it. */
json_object *page_add(json_object *object, const char *key, json_object *value);
void page_add_text(json_object *object, const char *key, const char *text);
void page_add_number(json_object *object, const char *key, uint64_t number);
json_object *page_append_object(json_object *array);

/* Adds an empty array of numbers, which is kept as text: an object for each would take ten times
 * the memory. */
GString *page_add_column(json_object *table, const char *key);
void column_append(GString *column, uint64_t number);

/* An array that holds each text once. */
struct text_list {
    json_object *array;
    GHashTable *indexes;
};

struct text_list page_add_text_list(json_object *object, const char *key);
uint32_t text_list_index(struct text_list list, const char *text);

#endif
