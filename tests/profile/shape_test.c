/* Random captures under random shaping, against the same steps done on each stack's names. */
#include "made_capture.h"
#include "profile/table.h"

enum { ROUNDS = 300, STACKS = 40, DEEPEST = 7, NAMES = 8 };

/* A frame is a letter. Those from 'e' on are Go's, and a capital is an inlined frame. */
struct model {
    char frames[STACKS][DEEPEST + 1];
    uint64_t weights[STACKS];
};

static void make_random_capture(GRand *random, struct model *model, const char *file)
{
    struct made *made = made_open(file, 10, "app", 0);
    for (int i = 0; i < STACKS; i++) {
        uint32_t node = 0;
        for (int depth = g_rand_int_range(random, 1, DEEPEST + 1), j = 0; j < depth; j++) {
            char name[] = {(char)('a' + g_rand_int_range(random, 0, NAMES)), '\0'};
            bool is_inlined = j > 0 && g_rand_int_range(random, 0, 3) == 0;
            made->runtime = *name >= 'e' ? "Go" : "HotSpot";
            node = made_method(made, node, name,
                               is_inlined ? SIGWALK_FRAME_INLINED : SIGWALK_FRAME_OPTIMIZED, j, 1);
            model->frames[i][j] = (char)(is_inlined ? g_ascii_toupper(*name) : *name);
        }
        made_context(made, SIGWALK_SAMPLE_TAKEN, 10 + i % 5, text_of("worker-%d", i % 5),
                     (const char *[]){"k", text_of("%d", i % 3), NULL});
        made_sample(made, node, i * 1000, model->weights[i] = g_rand_int_range(random, 1, 1000));
    }
    made_close(made);
}

static const char *const *random_pattern(GRand *random, const char *list[2])
{
    list[0] =
        text_of("[%c%c%c]", 'a' + g_rand_int_range(random, 0, NAMES),
                'a' + g_rand_int_range(random, 0, NAMES), 'a' + g_rand_int_range(random, 0, NAMES));
    list[1] = NULL;
    return g_rand_boolean(random) ? list : NULL;
}

/* NULL for a stack that is out of focus. */
static char *expected_stack(const char *frames, const struct profile_request *request)
{
    while (*frames && request->focusing && !strchr(*request->focusing, g_ascii_tolower(*frames)))
        frames++;
    if (!*frames)
        return NULL;
    GString *kept = g_string_new("");
    for (; *frames; frames++) {
        char name = g_ascii_tolower(*frames);
        unsigned language = 1U << (name >= 'e' ? LANGUAGE_GO : LANGUAGE_JAVA);
        if (!(request->hiding && strchr(*request->hiding, name)) &&
            !(request->showing && !strchr(*request->showing, name)) &&
            !(request->no_inline && name != *frames) &&
            !(request->languages && request->languages != language))
            g_string_append_c(kept, name);
    }
    return g_string_free(kept->len ? kept : g_string_append(kept, "[hidden]"), false);
}

static void add_weight(GHashTable *weights, char *stack, uint64_t weight)
{
    weight += GPOINTER_TO_SIZE(g_hash_table_lookup(weights, stack));
    g_hash_table_insert(weights, stack, GSIZE_TO_POINTER(weight));
}

static char *spell_stack(const struct profile *profile, uint32_t stack)
{
    GString *text = g_string_new("");
    for (; stack; stack = stack_at(profile, stack).parent)
        g_string_prepend(
            text, location_at(profile, stack_at(profile, stack).location)->frames->function->name);
    return g_string_free(text, false);
}

struct replay {
    const struct profile *profile;
    GHashTable *weights;
};

static void take_away(const struct timed_sample *sample, void *data)
{
    struct replay *replay = data;
    add_weight(replay->weights, spell_stack(replay->profile, sample->stack),
               -sample->amount.weight);
}

static void check_tables(const struct profile *profile, uint64_t total)
{
    for (enum grouping by = BY_SYMBOL; by <= BY_LOCATION; by++) {
        g_autoptr(GPtrArray) rows = table_new(profile, NULL, by, false);
        uint64_t sum = 0;
        for (size_t i = 0; i < rows->len; i++)
            sum += ((struct row *)rows->pdata[i])->self->weight;
        ASSERT_EQ(sum, total);
    }
}

static void check_shaping(const struct model *model, const char *path,
                          const struct profile_request *request)
{
    struct profile *profile = profile_load((const char *[]){path, NULL}, request, NULL);
    ASSERT_TRUE(profile);
    g_autoptr(GHashTable) weights = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint64_t total = 0, whole = 0;
    for (int i = 0; i < STACKS; i++) {
        char *stack = expected_stack(model->frames[i], request);
        whole += model->weights[i];
        total += stack ? model->weights[i] : 0;
        if (stack) /* once for the tallies, and once for the replay */
            add_weight(weights, stack, 2 * model->weights[i]);
    }
    ASSERT_EQ(profile->value.total.weight, request->focusing ? total : whole);
    check_tables(profile, total);

    for (size_t i = 0; i < profile->tallies->len; i++)
        add_weight(weights, spell_stack(profile, tally_at(profile, i)->stack),
                   -tally_at(profile, i)->amount.weight);
    profile_each_sample(profile, take_away, &(struct replay){profile, weights});
    GHashTableIter each;
    g_hash_table_iter_init(&each, weights);
    for (void *stack, *left; g_hash_table_iter_next(&each, &stack, &left);)
        ASSERT_MSG(!left, "the stack %s has the wrong weight", (char *)stack);
    profile_free(profile);
}

TEST(shape, gives_the_expected_stacks_and_changes_no_total_except_by_focus)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(18);
    for (int round = 0; round < ROUNDS; round++) {
        struct model model = {0};
        const char *file = text_of("%d.data", round), *lists[3][2];
        make_random_capture(random, &model, file);
        struct profile_request request = {.detail = DETAIL_THREADS, .group_label = "k"};
        request.focusing = random_pattern(random, lists[0]);
        request.hiding = random_pattern(random, lists[1]);
        request.showing = random_pattern(random, lists[2]);
        request.no_inline = g_rand_boolean(random);
        request.languages = (unsigned[]){0, 1U << LANGUAGE_JAVA, 1U << LANGUAGE_GO}[round % 3];
        check_shaping(&model, text_of("%s/%s", scratch_dir(), file), &request);
    }
}
