#include "profile/table.h"

#include "profile/groups.h"
#include "profile/own_code.h"

#include <inttypes.h>

struct entry {
    struct row row;
    uint32_t index;      /* among the rows */
    uint32_t open_calls; /* on the path to the stack being visited */
};

struct table {
    enum grouping by;
    bool split_by_kind, is_diff;
    GHashTable *entries; /* by key */
    GPtrArray *rows;
};

/* One stack's value. */
struct node {
    struct amount self, total;
    uint64_t off_cpu;
    uint32_t first_child, next_sibling;
};

static void free_row(void *row)
{
    g_free(((struct row *)row)->name);
    g_free(row);
}

/* Takes `name`. */
static struct entry *find_entry(struct table *table, char *name, const char *detail, int variant)
{
    char *key = g_strdup_printf("%s\n%s\n%d", name, detail, variant);
    struct entry *entry = g_hash_table_lookup(table->entries, key);
    if (entry) {
        g_free(key);
        g_free(name);
        return entry;
    }
    entry = g_new0(struct entry, 1);
    entry->row = (struct row){.name = name, .detail = detail};
    entry->index = table->rows->len;
    g_hash_table_insert(table->entries, key, entry);
    g_ptr_array_add(table->rows, entry);
    return entry;
}

static const char *module_name(const struct location *location, const struct source_frame *frame)
{
    const struct function *function = frame->function;
    if (function->mapping)
        return function->mapping->name;
    if (frame->kind == KIND_MARKER)
        return function->name;
    if (frame->kind == KIND_STUB)
        return "[stubs]";
    if (frame->kind != KIND_NATIVE)
        return "[methods]";
    return location->address && strcmp(function->name, "[unknown]") != 0 ? "[jit]" : "[unknown]";
}

static char *spell_line(const struct source_frame *frame)
{
    return g_strdup_printf("%s:%u", *frame->file ? frame->file : "?", frame->line);
}

static struct entry *entry_of_frame(struct table *table, const struct location *location,
                                    const struct source_frame *frame)
{
    const struct function *function = frame->function;
    int variant = table->split_by_kind ? (int)frame->kind : 0;
    struct entry *entry;
    if (table->by == BY_MODULE) {
        entry = find_entry(table, g_strdup(module_name(location, frame)), "", variant);
    } else if (table->by == BY_LOCATION) {
        char *place = g_strdup_printf("%" PRIx64 " %d", location->address, location->position);
        entry = find_entry(table, place, "", (int)location->frames->function->id);
    } else if (table->by == BY_LINE && frame->line) {
        entry = find_entry(table, spell_line(frame), function->name, variant);
    } else {
        /* The two sides of a diff may be builds with different names, or collapsed text. */
        const char *module = function->mapping && !table->is_diff ? function->mapping->name : "";
        entry = find_entry(table, g_strdup(function->name), module, variant);
    }
    if (!entry->row.frame) {
        entry->row.location = location;
        entry->row.frame = frame;
    }
    if (table->by != BY_MODULE || table->split_by_kind)
        entry->row.kinds |= 1U << frame->kind;
    return entry;
}

static struct node *weigh_stacks(const struct profile *profile)
{
    struct node *nodes = g_new0(struct node, profile->stacks->len);
    for (size_t i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        struct amount value = tally_value(profile, tally);
        amount_add(&nodes[tally->stack].self, value);
        if (is_off_cpu(context_at(profile, tally->context)->metric))
            nodes[tally->stack].off_cpu += value.weight;
    }
    for (uint32_t i = profile->stacks->len - 1; i > 0; i--) {
        struct node *node = &nodes[i], *parent = &nodes[stack_at(profile, i).parent];
        amount_add(&node->total, node->self);
        if (node->total.weight == 0)
            continue;
        amount_add(&parent->total, node->total);
        parent->off_cpu += node->off_cpu;
        node->next_sibling = parent->first_child;
        parent->first_child = i;
    }
    return nodes;
}

static struct entry **entries_of_location(struct table *table, const struct location *location)
{
    struct entry **entries = g_new0(struct entry *, location->frame_count + 1);
    entries[0] = entry_of_frame(table, location, location->frames);
    for (size_t i = 1; i < location->frame_count; i++)
        entries[i] = entry_of_frame(table, location, &location->frames[i]);
    return entries;
}

static void enter(struct entry **entries, const struct node *node, enum side side)
{
    amount_add(&entries[0]->row.self[side], node->self);
    for (; *entries; entries++) {
        if ((*entries)->open_calls++ > 0)
            continue;
        amount_add(&(*entries)->row.total[side], node->total);
        (*entries)->row.off_cpu += side == BEFORE ? node->off_cpu : 0;
    }
}

static void leave(struct entry **entries)
{
    for (; *entries; entries++)
        (*entries)->open_calls--;
}

static void move_sleep_to_own_code(const struct profile *profile, GPtrArray *by_location,
                                   enum side side)
{
    g_autofree struct own_frame *own = find_own_frames(profile);
    for (size_t i = 0; i < profile->tallies->len; i++) {
        const struct tally *tally = tally_at(profile, i);
        struct amount value = tally_value(profile, tally);
        if (!value.weight || !is_off_cpu(context_at(profile, tally->context)->metric))
            continue;
        struct entry **from = by_location->pdata[stack_at(profile, tally->stack).location];
        struct entry **to = by_location->pdata[stack_at(profile, own[tally->stack].stack).location];
        amount_add(&from[0]->row.self[side], (struct amount){-value.weight, -value.samples});
        amount_add(&to[own[tally->stack].index]->row.self[side], value);
    }
}

/* Visits each stack once, depth first, so that the cost does not grow with the stacks' depth. */
static void add_frames(struct table *table, const struct profile *profile, enum side side)
{
    struct node *nodes = weigh_stacks(profile);
    g_autoptr(GPtrArray) by_location = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(by_location, (int)profile->locations->len);
    for (uint32_t id = nodes[0].first_child; id;) {
        uint32_t location = stack_at(profile, id).location;
        if (!by_location->pdata[location])
            by_location->pdata[location] =
                entries_of_location(table, location_at(profile, location));
        enter(by_location->pdata[location], &nodes[id], side);

        uint32_t next = nodes[id].first_child;
        for (; !next && id; id = stack_at(profile, id).parent) {
            leave(by_location->pdata[stack_at(profile, id).location]);
            next = nodes[id].next_sibling;
        }
        id = next;
    }
    if (nodes[0].off_cpu && (table->by == BY_SYMBOL || table->by == BY_LINE))
        move_sleep_to_own_code(profile, by_location, side);
    g_free(nodes);
}

static struct entry *entry_of_context(struct table *table, const struct profile *profile,
                                      const struct context *context)
{
    return find_entry(table, context_group_name(profile, context, table->by, table->is_diff),
                      table->by == BY_THREAD ? context->thread->process->name : "", 0);
}

static void count_member(struct table *table, struct entry *entry, const struct thread *thread,
                         GHashTable *counted)
{
    if (table->is_diff || (table->by != BY_PROGRAM && table->by != BY_POOL))
        return;
    uint32_t id = table->by == BY_POOL ? thread->tid : thread->process->pid;
    if (id && g_hash_table_add(counted, pair_key(entry->index, id))) {
        entry->row.members++;
        entry->row.detail = table->by == BY_POOL ? "threads" : "processes";
    }
}

static void add_contexts(struct table *table, const struct profile *profile, enum side side)
{
    g_autoptr(GHashTable) counted = pair_table_new();
    struct entry **by_context = g_new0(struct entry *, profile->contexts->len + 1);
    for (size_t i = 0; i < profile->tallies->len; i++) {
        const struct context *context = context_at(profile, tally_at(profile, i)->context);
        struct amount value = tally_value(profile, tally_at(profile, i));
        struct entry **entry = &by_context[context->id];
        if (value.weight == 0)
            continue;
        if (!*entry) {
            *entry = entry_of_context(table, profile, context);
            count_member(table, *entry, context->thread, counted);
        }
        amount_add(&(*entry)->row.self[side], value);
        amount_add(&(*entry)->row.total[side], value);
        if (side == BEFORE && is_off_cpu(context->metric))
            (*entry)->row.off_cpu += value.weight;
    }
    g_free(by_context);
}

GPtrArray *table_new(const struct profile *profile, const struct profile *after, enum grouping by,
                     bool split_by_kind)
{
    g_autoptr(GHashTable) entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct table table = {by, split_by_kind, after != NULL, entries,
                          g_ptr_array_new_with_free_func(free_row)};
    void (*add)(struct table *, const struct profile *, enum side) =
        groups_contexts(by) ? add_contexts : add_frames;
    add(&table, profile, BEFORE);
    if (after)
        add(&table, after, AFTER);
    return table.rows;
}

char *group_name(const struct profile *profile, const struct tally *tally, enum grouping by,
                 bool is_diff)
{
    if (groups_contexts(by))
        return context_group_name(profile, context_at(profile, tally->context), by, is_diff);
    const struct location *leaf = location_at(profile, stack_at(profile, tally->stack).location);
    if (by == BY_MODULE)
        return g_strdup(module_name(leaf, leaf->frames));
    return by == BY_LINE && leaf->frames->line ? spell_line(leaf->frames)
                                               : g_strdup(leaf->frames->function->name);
}
