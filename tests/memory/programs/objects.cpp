// A library that allocates with new, as soon as it is loaded.
#include "known.h"

#include <new>

namespace
{

constexpr uint64_t count = 20000;

struct Plain {
    char bytes[4096];
};

struct alignas(256) Aligned {
    char bytes[4096];
};

} // namespace

#define KEEPS_HALF(name, make, destroy)                                                            \
    extern "C" __attribute__((noinline, constructor)) void name()                                  \
    {                                                                                              \
        static decltype(make) objects[count];                                                      \
        for (auto &object : objects)                                                               \
            kept(object = (make));                                                                 \
        for (uint64_t i = 0; i < count / 2; i++)                                                   \
            destroy objects[i];                                                                    \
        EXPECT_BYTES(count * 4096, count * 2048);                                                  \
    }

KEEPS_HALF(by_new, new Plain, delete)
KEEPS_HALF(by_array_new, new char[4096], delete[])
KEEPS_HALF(by_nothrow_new, new (std::nothrow) Plain, delete)
KEEPS_HALF(by_aligned_new, new Aligned, delete)
