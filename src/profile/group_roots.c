/* Splits the stack tree into the groups of --by, under a root for each. */
#include "profile/builder.h"
#include "profile/table.h"

/* The copy of a stack under `root`. `copies` maps a root and a stack to their copy. */
static uint32_t copy_stack(struct builder *builder, GHashTable *copies, uint32_t root,
                           uint32_t stack)
{
    g_autoptr(GArray) uncopied = g_array_new(false, false, sizeof(uint32_t));
    uint32_t copy = 0;
    for (; stack; stack = stack_at(builder->profile, stack).parent) {
        copy = GPOINTER_TO_UINT(g_hash_table_lookup(copies, pair_key(root, stack)));
        if (copy)
            break;
        g_array_append_val(uncopied, stack);
    }
    copy = copy ? copy : root;
    for (size_t i = uncopied->len; i-- > 0;) {
        stack = g_array_index(uncopied, uint32_t, i);
        uint32_t callee = intern_stack(builder, copy, stack_at(builder->profile, stack).location);
        /* The very deepest stack has no room for one more frame, and loses its innermost. */
        copy = callee ? callee : copy;
        g_hash_table_insert(copies, pair_key(root, stack), GUINT_TO_POINTER(copy));
    }
    return copy;
}

void root_stacks_in_groups(struct profile *profile, enum grouping by, bool is_diff)
{
    struct builder *builder = profile->builder;
    g_autoptr(GHashTable) copies = pair_table_new();
    for (size_t i = 0; i < profile->tallies->len; i++) {
        struct tally *tally = &g_array_index(profile->tallies, struct tally, i);
        g_autofree char *name = group_name(profile, tally, by, is_diff);
        uint32_t root = intern_stack(builder, 0, intern_marker(builder, name));
        tally->stack = copy_stack(builder, copies, root, tally->stack);
    }
}
