#include "check/row.h"
#include "test.h"

static const char *difference(struct row ours, struct row theirs)
{
    static char text[256];
    return rows_differ(&ours, &theirs, text, sizeof text) ? text : "none";
}

TEST(row, any_part_of_a_rule_can_differ)
{
    const uint8_t one[] = {1, 2}, other[] = {1, 3};
    const struct row base = {.valid = true,
                             .cfa = {CFI_IS_OFFSET, 7, 16, NULL, 0},
                             .columns[3] = {CFI_AT_OFFSET, 0, -8, NULL, 0},
                             .columns[4] = {CFI_AT_EXPRESSION, 0, 0, one, sizeof one}};
    struct row row = base;
    ASSERT_STREQ(difference(row, base), "none");
    row.columns[4].expression = other;
    ASSERT_CONTAINS(difference(row, base), "r4 is at an expression of 2 bytes");
    row.columns[3].offset = -16;
    ASSERT_STREQ(difference(row, base), "r3 is at cfa-16 to sigwalk, at cfa-8 to libdwarf");
    row.columns[0].kind = CFI_UNDEFINED;
    ASSERT_STREQ(difference(row, base), "r0 is undefined to sigwalk, unspecified to libdwarf");
    row.cfa.base = 6;
    ASSERT_STREQ(difference(row, base), "the CFA is r6+16 to sigwalk, r7+16 to libdwarf");
    row.valid = false;
    ASSERT_STREQ(difference(row, base), "sigwalk cannot decode the row");
    ASSERT_STREQ(difference(row, row), "none");
}
