#include "test.h"

#include <gtest/gtest.h>

#include <csetjmp>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <regex.h>
#include <sstream>

namespace
{

// Only C frames lie between a check and the test's start, so the jump skips no destructor.
std::jmp_buf test_end;
char message[16384];
const char *failed_file;
int failed_line;

bool matches(const std::string &pattern, const std::string &text)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
    regfree(&compiled);
    return found;
}

// CI sets the variable to lists, with ":" between them. See .ci/skips.
bool may_skip(const char *reason)
{
    const char *lists = std::getenv("SIGWALK_ALLOWED_SKIPS");
    if (!lists)
        return true;
    const testing::TestInfo *test = testing::UnitTest::GetInstance()->current_test_info();
    std::string name = std::string(test->test_suite_name()) + "." + test->name();
    std::istringstream paths(lists);
    for (std::string path, line; std::getline(paths, path, ':');) {
        for (std::ifstream list(path); std::getline(list, line);) {
            size_t tab = line.find('\t');
            if (tab != std::string::npos && line[0] != '#' && matches(line.substr(0, tab), name) &&
                matches(line.substr(tab + 1), reason))
                return true;
        }
    }
    return false;
}

class CTest : public testing::Test
{
public:
    CTest(void (*body)(const void *), const void *argument) : body_(body), argument_(argument) {}

    void TestBody() override
    {
        if (setjmp(test_end) == 0)
            body_(argument_);
        else if (failed_file)
            ADD_FAILURE_AT(failed_file, failed_line) << message;
        else if (!may_skip(message))
            ADD_FAILURE() << "no list in SIGWALK_ALLOWED_SKIPS allows this skip: " << message;
        else
            GTEST_SKIP() << message;
    }

private:
    void (*body_)(const void *);
    const void *argument_;
};

} // namespace

void test_register(const char *suite, const char *name, void (*body)(const void *),
                   const void *argument, const char *file, int line)
{
    testing::RegisterTest(suite, name, nullptr, nullptr, file, line,
                          [=]() -> testing::Test * { return new CTest(body, argument); });
}

void test_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    failed_file = file;
    failed_line = line;
    std::longjmp(test_end, 1);
}

void test_skip(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    failed_file = nullptr;
    std::longjmp(test_end, 1);
}

bool test_text_equals(const char *actual, const char *expected)
{
    return actual && std::strcmp(actual, expected) == 0;
}

bool test_text_contains(const char *text, const char *part)
{
    return text && std::strstr(text, part);
}

int main(int argc, char **argv)
{
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}
