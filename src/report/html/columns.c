#include "report/html/page_data.h"

#include <inttypes.h>
#include <stdio.h>

static int print_column(json_object *column, struct printbuf *out, G_GNUC_UNUSED int level,
                        G_GNUC_UNUSED int flags)
{
    const GString *numbers = json_object_get_userdata(column);
    if (numbers->len > INT_MAX || printbuf_strappend(out, "[") < 0 ||
        printbuf_memappend(out, numbers->str, (int)numbers->len) < 0)
        return -1;
    return printbuf_strappend(out, "]");
}

static void free_column(G_GNUC_UNUSED json_object *column, void *numbers)
{
    g_string_free(numbers, true);
}

GString *page_add_column(json_object *table, const char *key)
{
    GString *numbers = g_string_new("");
    json_object_set_serializer(page_add(table, key, json_object_new_array()), print_column, numbers,
                               free_column);
    return numbers;
}

void column_append(GString *column, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%s%" PRIu64, column->len ? "," : "", number);
    g_string_append(column, text);
}

json_object *page_add(json_object *object, const char *key, json_object *value)
{
    json_object_object_add(object, key, value);
    return value;
}
