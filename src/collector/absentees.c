#include "collector/absentees.h"

#include "os/handler/kernel.h"

/* A loader may take long over a large program, on a slow disk or a busy machine. */
#define LONGEST_START_NS (30 * NS_PER_SECOND)

enum { MOST_NAMED = 8 };

static void add(struct absentee_list *absentees, const char *program)
{
    GPtrArray **list = &absentees->programs;
    if (!*list)
        *list = g_ptr_array_new_with_free_func(g_free);
    if (g_ptr_array_find_with_equal_func(*list, program, g_str_equal, NULL))
        return;
    if ((*list)->len < MOST_NAMED)
        g_ptr_array_add(*list, g_strdup(program));
    else
        absentees->has_more = true;
}

bool absentees_gather(struct absentees *absentees, struct arena_header *arena, uint64_t now_ns,
                      bool is_final)
{
    bool any_left = false;
    size_t used = MIN(atomic_load(&arena->announcements_used), MAX_ANNOUNCEMENTS);
    for (size_t i = 0; i < used; i++) {
        struct announcement *entry = &arena->announcements[i];
        if (atomic_load(&entry->phase) != ANNOUNCEMENT_MADE) {
            absentees->seen_ns[i] = 0;
            continue;
        }
        g_autofree char *program = g_strndup(entry->program, sizeof entry->program);
        enum preload_obstacle obstacle = entry->obstacle % OBSTACLE_COUNT;
        bool is_observed = entry->is_observed != 0;
        guint hash = g_str_hash(program) + entry->serial;
        if (!absentees->seen_ns[i] || absentees->seen_hash[i] != hash) {
            absentees->seen_ns[i] = now_ns;
            absentees->seen_hash[i] = hash;
        }
        /* An exec that fails takes its announcement back, so each gets a moment. */
        uint64_t patience_ns = obstacle == OBSTACLE_NONE ? LONGEST_START_NS : 50 * NS_PER_MS;
        if (!is_final && now_ns < absentees->seen_ns[i] + patience_ns)
            any_left |= obstacle == OBSTACLE_NONE;
        else if (atomic_compare_exchange_strong(&entry->phase, &(unsigned){ANNOUNCEMENT_MADE},
                                                ANNOUNCEMENT_FREE))
            add(&absentees->lists[is_observed][obstacle], program);
    }
    return any_left;
}

static void describe(struct absentee_list *list, enum preload_obstacle obstacle, bool is_observed,
                     GPtrArray *notes)
{
    g_autoptr(GPtrArray) programs = g_steal_pointer(&list->programs);
    if (!programs)
        return;
    bool is_one = programs->len == 1;
    g_ptr_array_add(programs, NULL);
    g_autofree char *names = g_strjoinv(", ", (char **)programs->pdata);
    const char *kind = is_observed ? "note: " : "";
    const char *fate = is_observed ? "sampled from outside" : "not sampled";
    g_ptr_array_add(notes, is_one ? g_strdup_printf("%s%s %s, so it was %s", kind, names,
                                                    obstacle_text(obstacle), fate)
                                  : g_strdup_printf("%s%s%s were %s: each %s", kind, names,
                                                    list->has_more ? " and others" : "", fate,
                                                    obstacle_text(obstacle)));
    list->has_more = false;
}

void absentees_describe(struct absentees *absentees, GPtrArray *notes)
{
    for (int is_observed = 0; is_observed < 2; is_observed++)
        for (enum preload_obstacle obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++)
            describe(&absentees->lists[is_observed][obstacle], obstacle, is_observed, notes);
}
