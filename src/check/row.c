#include "check/row.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool rules_agree(const struct rule *left, const struct rule *right)
{
    return left->kind == right->kind && left->base == right->base &&
           left->offset == right->offset && left->expression_size == right->expression_size &&
           (!left->expression_size ||
            memcmp(left->expression, right->expression, left->expression_size) == 0);
}

static const char *spell(const struct rule *rule, bool is_cfa, char text[RULE_TEXT_SIZE])
{
    const char *at = rule->kind == CFI_AT_OFFSET || rule->kind == CFI_AT_EXPRESSION ? "at " : "";
    switch (rule->kind) {
    case CFI_UNSPECIFIED:
        return "unspecified";
    case CFI_UNDEFINED:
        return "undefined";
    case CFI_SAME_VALUE:
        return "unchanged";
    case CFI_IN_REGISTER:
        snprintf(text, RULE_TEXT_SIZE, "r%" PRIu64, rule->base);
        break;
    case CFI_AT_OFFSET:
    case CFI_IS_OFFSET:
        if (is_cfa)
            snprintf(text, RULE_TEXT_SIZE, "r%" PRIu64 "%+" PRId64, rule->base, rule->offset);
        else
            snprintf(text, RULE_TEXT_SIZE, "%scfa%+" PRId64, at, rule->offset);
        break;
    case CFI_AT_EXPRESSION:
    case CFI_IS_EXPRESSION:
        snprintf(text, RULE_TEXT_SIZE, "%san expression of %" PRIu64 " bytes", at,
                 rule->expression_size);
    }
    return text;
}

bool rows_differ(const struct row *ours, const struct row *theirs, char *text, size_t size)
{
    char left[RULE_TEXT_SIZE], right[RULE_TEXT_SIZE];
    if (!ours->valid || !theirs->valid) {
        snprintf(text, size, "%s cannot decode the row", ours->valid ? "libdwarf" : "sigwalk");
        return ours->valid != theirs->valid;
    }
    if (!rules_agree(&ours->cfa, &theirs->cfa)) {
        snprintf(text, size, "the CFA is %s to sigwalk, %s to libdwarf",
                 spell(&ours->cfa, true, left), spell(&theirs->cfa, true, right));
        return true;
    }
    for (int i = 0; i < CPU_COLUMN_COUNT; i++) {
        if (!rules_agree(&ours->columns[i], &theirs->columns[i])) {
            snprintf(text, size, "r%d is %s to sigwalk, %s to libdwarf", i,
                     spell(&ours->columns[i], false, left),
                     spell(&theirs->columns[i], false, right));
            return true;
        }
    }
    return false;
}
