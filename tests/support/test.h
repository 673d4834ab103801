/* Google Test for tests written in C. A failed check ends its test. */
#ifndef TEST_H
#define TEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For tests made from a table: call it from a function marked BEFORE_TESTS. Copies the names. */
void test_register(const char *suite, const char *name, void (*body)(const void *argument),
                   const void *argument, const char *file, int line);

/* Only the thread that runs the test may call these. */
__attribute__((noreturn, format(printf, 3, 4))) void test_fail(const char *file, int line,
                                                               const char *format, ...);
__attribute__((noreturn, format(printf, 1, 2))) void test_skip(const char *format, ...);

bool test_text_equals(const char *actual, const char *expected);
bool test_text_contains(const char *text, const char *part);

#ifdef __cplusplus
}
#else

#define BEFORE_TESTS __attribute__((constructor))

#define TEST(suite, name)                                                                          \
    static void suite##_##name##_test(const void *argument);                                       \
    BEFORE_TESTS static void suite##_##name##_register(void)                                       \
    {                                                                                              \
        test_register(#suite, #name, suite##_##name##_test, NULL, __FILE__, __LINE__);             \
    }                                                                                              \
    static void suite##_##name##_test(__attribute__((unused)) const void *argument)

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define SKIP(...) test_skip(__VA_ARGS__)

#define ASSERT_MSG(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))
#define ASSERT_TRUE(condition) ASSERT_MSG(condition, "%s is false", #condition)
#define ASSERT_FALSE(condition) ASSERT_MSG(!(condition), "%s is true", #condition)

/* Compares integers, as long long. */
#define ASSERT_COMPARE(left, op, right)                                                            \
    do {                                                                                           \
        long long left_ = (long long)(left), right_ = (long long)(right);                          \
        ASSERT_MSG(left_ op right_, "not %s %s %s: %lld against %lld", #left, #op, #right, left_,  \
                   right_);                                                                        \
    } while (0)
#define ASSERT_EQ(left, right) ASSERT_COMPARE(left, ==, right)
#define ASSERT_NE(left, right) ASSERT_COMPARE(left, !=, right)
#define ASSERT_LT(left, right) ASSERT_COMPARE(left, <, right)
#define ASSERT_LE(left, right) ASSERT_COMPARE(left, <=, right)
#define ASSERT_GT(left, right) ASSERT_COMPARE(left, >, right)
#define ASSERT_GE(left, right) ASSERT_COMPARE(left, >=, right)

#define ASSERT_TEXT(holds, relation, text, other)                                                  \
    do {                                                                                           \
        const char *text_ = (text), *other_ = (other);                                             \
        ASSERT_MSG(holds, "%s %s \"%s\": it is \"%.4000s\"", #text, relation, other_,              \
                   text_ ? text_ : "(null)");                                                      \
    } while (0)
#define ASSERT_STREQ(text, expected)                                                               \
    ASSERT_TEXT(test_text_equals(text_, other_), "is not", text, expected)
#define ASSERT_CONTAINS(text, part)                                                                \
    ASSERT_TEXT(test_text_contains(text_, other_), "lacks", text, part)
#define ASSERT_LACKS(text, part)                                                                   \
    ASSERT_TEXT(!test_text_contains(text_, other_), "contains", text, part)

#endif
#endif
