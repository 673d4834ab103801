#include "test.h"
#include "walk/step/rule.h"

static rule_t rule_for(uint64_t key)
{
    struct cpu_frame_shape shape = {.cfa_offset = 8 + (int64_t)(key % 9973) * 8,
                                    .return_offset = -8};
    return rule_from_shape(RULE_PLAIN, &shape);
}

static uint64_t key_at(uint64_t index)
{
    return index * 0x9e3779b97f4a7c15U >> 20 & (RULE_KEY_LIMIT - 1);
}

TEST(rule_cache, grows_and_never_gives_another_keys_rule)
{
    enum { KEYS = 200000 };
    size_t found = 0;
    for (int round = 0; round < 2; round++)
        for (uint64_t i = 0; i < KEYS; i++) {
            uint64_t key = key_at(i);
            rule_t rule = rule_find(key, false);
            ASSERT_TRUE(!rule || rule_slot_offset(rule) == rule_slot_offset(rule_for(key)));
            found += rule != 0;
            if (!rule)
                rule_store(key, false, rule_for(key));
        }
    ASSERT_GT(found, KEYS * 3 / 4);
    uint64_t key = key_at(KEYS - 1);
    ASSERT_TRUE(rule_find(key, false) && !rule_find(key, true));
    for (uint64_t bit = 1; bit < RULE_KEY_LIMIT; bit *= 2)
        ASSERT_FALSE(rule_find(key ^ bit, false));
}

TEST(rule_cache, keeps_its_rules_when_it_grows)
{
    enum { KEYS = 20000 };
    uint64_t first_mask = rule_mask();
    size_t found = 0;
    for (uint64_t i = 0; i < KEYS; i++)
        rule_store(key_at(i), i % 2, rule_for(key_at(i)));
    for (uint64_t i = 0; i < KEYS; i++)
        found +=
            rule_slot_offset(rule_find(key_at(i), i % 2)) == rule_slot_offset(rule_for(key_at(i)));
    ASSERT_TRUE(rule_mask() > first_mask || first_mask + sizeof(rule_t) == RULE_TABLE_BYTES);
    ASSERT_GT(found, KEYS * 99 / 100);
}

TEST(rule, holds_a_shape_exactly_or_not_at_all)
{
    rule_t rule =
        rule_from_shape(RULE_PLAIN, &(struct cpu_frame_shape){true, 4096, -4088, -4096, true});
    ASSERT_TRUE(rule & RULE_FROM_FP && rule_slot_offset(rule) == 8);
    ASSERT_TRUE(rule_slot_to_cfa(rule) == 4088 && rule_slot_to_fp(rule) == -8ULL);
    const struct cpu_frame_shape misfits[] = {{false, (1 << 17) + 8, -8, 0, true},
                                              {false, 0, -8, 0, true},
                                              {false, 8192, -4096, 0, true},
                                              {false, 16, -8, -12, true},
                                              {false, 20, -8, 0, true},
                                              {false, 16, -8, -8, true},
                                              {false, 8192, -8, -4096, true}};
    for (size_t i = 0; i < sizeof misfits / sizeof misfits[0]; i++)
        ASSERT_EQ(rule_kind(rule_from_shape(RULE_PLAIN, &misfits[i])), RULE_OTHER);
}
