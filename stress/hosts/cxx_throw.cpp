/* Two threads throw C++ exceptions through frames that have destructors.
 * Samples land inside the runtime's own unwinder: a profiler must not disturb
 * it, must walk out of it, and must demangle the names. */
#include "host.h"

#include <stdexcept>
#include <thread>

namespace parser
{

constexpr int depth = 8;

struct Guard {
    int &destroyed;
    ~Guard() { destroyed++; }
};

FRAME void descend(int remaining, int &destroyed)
{
    Guard guard{destroyed};
    if (remaining == 1)
        throw std::runtime_error("unexpected token");
    if (remaining > 1)
        descend(remaining - 1, destroyed);
}

FRAME bool attempt()
{
    int destroyed = 0;
    try {
        descend(depth, destroyed);
    } catch (const std::runtime_error &) {
        return destroyed == depth;
    }
    return false;
}

FRAME void run()
{
    struct budget budget = cpu_budget(500);
    while (budget_left(&budget))
        for (int i = 0; i < 50; i++)
            CHECK(attempt(), "an exception or a destructor was skipped");
}

} // namespace parser

int main()
{
    std::thread other(parser::run);
    parser::run();
    other.join();
    return 0;
}
