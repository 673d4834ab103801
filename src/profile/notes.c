/* Warnings, and which of them the user has seen. */
#include "profile/builder.h"

void add_note(struct builder *builder, const char *format, ...)
{
    if (builder->pass != PASS_COUNT)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *note = (char *)intern_text(builder, text);
    if (g_hash_table_add(builder->note_set, note))
        g_ptr_array_add(builder->profile->notes, note);
}

/* A warning about a share of the profile is the same one when a filter changes that share. */
static char *without_digits(const char *text)
{
    char *copy = g_strdup(text), *end = copy;
    for (; *text; text++)
        if (!g_ascii_isdigit(*text))
            *end++ = *text;
    *end = '\0';
    return copy;
}

void add_recorded_note(struct builder *builder, const char *text)
{
    if (!g_str_has_prefix(text, TOLD_PREFIX)) {
        add_note(builder, "%s", text);
        g_hash_table_add(builder->recorded_notes, without_digits(text));
    } else if (!builder->request->repeats_notes) {
        g_hash_table_add(builder->told, without_digits(text + strlen(TOLD_PREFIX)));
    }
}

bool was_told(const struct profile *profile, const char *note)
{
    g_autofree char *key = without_digits(note);
    const struct builder *builder = profile->builder;
    return g_hash_table_contains(builder->told, key) &&
           (!builder->request->repeats_findings ||
            g_hash_table_contains(builder->recorded_notes, key));
}
