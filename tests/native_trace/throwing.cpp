#include <stdexcept>

namespace shop
{
__attribute__((noinline)) int fail(int)
{
    throw std::runtime_error("no");
}

__attribute__((noinline)) int fail(double value)
{
    return static_cast<int>(value);
}

__attribute__((noinline)) int escape(int value)
{
    return fail(value) + fail(0.5);
}
} // namespace shop

extern "C" __attribute__((noinline)) int catch_inside(int value)
{
    try {
        return shop::escape(value);
    } catch (const std::exception &) {
        return 42;
    }
}
