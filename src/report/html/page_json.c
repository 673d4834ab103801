#include "report/html/page_json.h"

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
    /* With printf, this takes most of the time of a large page. */
    char text[24], *const end = text + sizeof text, *start = end;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    if (column->len)
        *--start = ',';
    g_string_append_len(column, start, end - start);
}

json_object *page_add(json_object *object, const char *key, json_object *value)
{
    json_object_object_add(object, key, value);
    return value;
}

void page_add_text(json_object *object, const char *key, const char *text)
{
    page_add(object, key, json_object_new_string(text));
}

void page_add_number(json_object *object, const char *key, uint64_t number)
{
    page_add(object, key, json_object_new_uint64(number));
}

json_object *page_append_object(json_object *array)
{
    json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

static void free_indexes(G_GNUC_UNUSED json_object *array, void *indexes)
{
    g_hash_table_unref(indexes);
}

struct text_list page_add_text_list(json_object *object, const char *key)
{
    struct text_list list = {page_add(object, key, json_object_new_array()),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    json_object_set_userdata(list.array, list.indexes, free_indexes);
    return list;
}

uint32_t text_list_index(struct text_list list, const char *text)
{
    void *index;
    if (!g_hash_table_lookup_extended(list.indexes, text, NULL, &index)) {
        index = GUINT_TO_POINTER(g_hash_table_size(list.indexes));
        g_hash_table_insert(list.indexes, g_strdup(text), index);
        json_object_array_add(list.array, json_object_new_string(text));
    }
    return GPOINTER_TO_UINT(index);
}
