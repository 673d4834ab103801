#include "profile/groups.h"

static const char *own_name(const struct thread *thread)
{
    const char *name = *thread->name ? thread->name : thread->process->name;
    return thread->tid && *name ? name : "[unknown]";
}

/* `name`, with a * for each number in which `other` differs. The two are alike but for numbers, and
 * `name` may have a * for some already. With no `other`, every number goes. */
static char *without_numbers(const char *name, const char *other)
{
    static const char numeric[] = G_CSET_DIGITS "*";
    GString *pattern = g_string_new("");
    while (*name) {
        size_t own = strspn(name, numeric), theirs = other ? strspn(other, numeric) : 0;
        if (own == 0 || (own == theirs && strncmp(name, other, own) == 0))
            g_string_append_len(pattern, name, (gssize)MAX(own, 1));
        else
            g_string_append_c(pattern, '*');
        name += MAX(own, 1);
        other = other ? other + MAX(theirs, 1) : NULL;
    }
    return g_string_free(pattern, false);
}

void name_pools(struct builder *builder)
{
    const GPtrArray *threads = builder->profile->threads;
    g_autoptr(GHashTable) pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < threads->len; i++) {
        const char *name = own_name(threads->pdata[i]);
        char *key = without_numbers(name, NULL);
        const char *pool = g_hash_table_lookup(pools, key);
        g_hash_table_insert(pools, key, pool ? without_numbers(pool, name) : g_strdup(name));
    }
    for (size_t i = 0; i < threads->len; i++) {
        struct thread *thread = threads->pdata[i];
        g_autofree char *key = without_numbers(own_name(thread), NULL);
        thread->pool = intern_text(builder, g_hash_table_lookup(pools, key));
    }
}

static const char *label_of(const struct context *context, const char *key)
{
    for (size_t i = 0; i < context->label_count; i++)
        if (context->labels[2 * i] == key)
            return context->labels[2 * i + 1];
    return NULL;
}

void note_absent_label(struct builder *builder)
{
    const GPtrArray *contexts = builder->profile->contexts;
    bool is_absent = builder->group_label;
    for (size_t i = 0; is_absent && i < contexts->len; i++)
        is_absent = !label_of(contexts->pdata[i], builder->group_label);
    if (is_absent)
        add_note(builder, "no sample has the label '%s'", builder->group_label);
}

static char *spell_label(const struct context *context, const char *key)
{
    const char *value = label_of(context, key);
    return value ? g_strdup_printf("%s=%s", key, value) : g_strdup_printf("[no %s]", key);
}

/* Two runs have different ids and may have pools of different sizes, so a diff leaves numbers out.
 */
char *context_group_name(const struct profile *profile, const struct context *context,
                         enum grouping by, bool is_diff)
{
    if (by == BY_LABEL)
        return spell_label(context, profile->builder->group_label);
    const struct thread *thread = context->thread;
    if (by == BY_POOL)
        return is_diff ? without_numbers(own_name(thread), NULL) : g_strdup(thread->pool);
    const struct process *process = thread->process;
    uint32_t id = by == BY_THREAD ? thread->tid : process->pid;
    const char *name = by == BY_THREAD        ? own_name(thread)
                       : id && *process->name ? process->name
                                              : "[unknown]";
    return is_diff || id == 0 || by == BY_PROGRAM ? g_strdup(name)
                                                  : g_strdup_printf("%s (%u)", name, id);
}
