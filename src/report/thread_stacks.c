#include "report/thread_stacks.h"

#include <inttypes.h>

enum { MOST_THREADS_NAMED = 8, LEAST_REPEATS = 4 };

/* Threads with one state, and stacks that read the same. */
struct group {
    const char *state;
    char *frames;
    GPtrArray *threads;
};

static void free_group(void *data)
{
    struct group *group = data;
    g_free(group->frames);
    g_ptr_array_unref(group->threads);
    g_free(group);
}

static char *describe_frame(const struct location *location, const struct source_frame *frame)
{
    const struct function *function = frame->function;
    GString *text = g_string_new(function->plain_name);
    if (frame->kind == KIND_INLINED)
        g_string_append(text, " [inlined]");
    if (location->guessed)
        g_string_append(text, " [guessed]");
    if (*frame->file && frame->line)
        g_string_append_printf(text, " at %s:%" PRIu32, frame->file, frame->line);
    else if (*frame->file)
        g_string_append_printf(text, " at %s", frame->file);
    else if (function->mapping)
        g_string_append_printf(text, " in %s", function->mapping->name);
    return g_string_free(text, false);
}

/* The innermost frame comes first, and a long recursion is one line. */
static char *describe_stack(const struct profile *profile, uint32_t stack)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (; stack; stack = stack_at(profile, stack).parent) {
        const struct location *location = location_at(profile, stack_at(profile, stack).location);
        for (size_t i = 0; i < location->frame_count; i++)
            g_ptr_array_add(lines, describe_frame(location, &location->frames[i]));
    }
    GString *text = g_string_new("");
    for (guint i = 0, repeats; i < lines->len; i += repeats) {
        for (repeats = 1;
             i + repeats < lines->len && g_str_equal(lines->pdata[i], lines->pdata[i + repeats]);)
            repeats++;
        repeats = repeats < LEAST_REPEATS ? 1 : repeats;
        g_string_append_printf(text, "    %s", (const char *)lines->pdata[i]);
        g_string_append_printf(text, repeats > 1 ? " (%u times)\n" : "\n", repeats);
    }
    return g_string_free(text, false);
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;
    return (a->tid > b->tid) - (a->tid < b->tid);
}

/* What is running comes first, and a large idle pool last. */
static int compare_groups(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    int by_state = g_str_equal(b->state, "running") - g_str_equal(a->state, "running");
    int by_size = (int)a->threads->len - (int)b->threads->len;
    return by_state  ? by_state
           : by_size ? by_size
                     : compare_threads(a->threads->pdata, b->threads->pdata);
}

static GPtrArray *group_threads(const struct profile *profile)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < profile->tallies->len; i++) {
        const struct context *context = context_at(profile, tally_at(profile, i)->context);
        const char *state = context->label_count ? context->labels[1] : "";
        g_autofree char *frames = describe_stack(profile, tally_at(profile, i)->stack);
        g_autofree char *key = g_strconcat(state, frames, NULL);
        struct group *group = g_hash_table_lookup(by_text, key);
        if (!group) {
            group = g_new(struct group, 1);
            *group = (struct group){state, g_steal_pointer(&frames), g_ptr_array_new()};
            g_hash_table_insert(by_text, g_steal_pointer(&key), group);
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group->threads, (void *)context->thread);
    }
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_sort(((struct group *)groups->pdata[i])->threads, compare_threads);
    g_ptr_array_sort(groups, compare_groups);
    return groups;
}

static void print_group(FILE *out, const struct group *group)
{
    guint count = group->threads->len;
    fprintf(out, "\n%u %s, %s:", count, count == 1 ? "thread" : "threads", group->state);
    for (guint i = 0; i < count; i++) {
        const struct thread *thread = group->threads->pdata[i];
        fprintf(out, "%s %" PRIu32, i ? "," : "", thread->tid);
        if (i < MOST_THREADS_NAMED)
            fprintf(out, " (%s)", thread->name);
    }
    fprintf(out, "\n%s", group->frames);
}

void print_thread_stacks(FILE *out, const struct profile *profile)
{
    const struct process *process = profile->processes->pdata[0];
    guint count = profile->tallies->len;
    fprintf(out, "Process %" PRIu32 ", with %u %s: %s\n", process->pid, count,
            count == 1 ? "thread" : "threads", process->command);
    g_autoptr(GPtrArray) groups = group_threads(profile);
    for (guint i = 0; i < groups->len; i++)
        print_group(out, groups->pdata[i]);
}
