/* ELF files whose headers are not where linkers usually put them. */
#include "hosts.h"

#define CHAIN PROGRAMS "/chain.c"
#define LIBRARY COMPILE "-shared -fPIC -DLIBRARY " CHAIN " -o chain.so "
#define AND_PROGRAM " && " COMPILE "-DPROGRAM " CHAIN " ./chain.so"
#define AND_MOVE " && " COMPILE PROGRAMS "/move_headers.c -o move && ./move "
/* With no room for the headers before the first section, the linker loads neither. */
#define NO_HEADERS                                                                                 \
    "ld -shared --verbose | sed -n '/^====/,/^====/{/^====/d;s/+ SIZEOF_HEADERS/+ 0x10000/;p}' "   \
    ">script && "

static const struct layout {
    const char *name, *build;
} layouts[] = {
    {"program_with_moved_headers", COMPILE CHAIN AND_MOVE "a.out 0x200000"},
    {"fixed_program_with_moved_headers", COMPILE "-no-pie " CHAIN AND_MOVE "a.out 0x200000"},
    {"library_with_moved_headers", LIBRARY AND_PROGRAM AND_MOVE "chain.so 0x200000"},
    {"library_with_unloaded_program_headers", LIBRARY AND_PROGRAM AND_MOVE "chain.so 0"},
    {"library_with_no_loaded_header", NO_HEADERS LIBRARY "-T script" AND_PROGRAM},
    {"library_with_a_base_address", LIBRARY "-Wl,-Ttext-segment=0x30000000" AND_PROGRAM},
};

static void layout(const void *argument)
{
    RUN_OK("%s", ((const struct layout *)argument)->build);
    ASSERT_SHARE(stacks_of("./a.out"), "^_start;.*;main;outer;inner", 0.9);
}

BEFORE_TESTS static void register_tests(void)
{
    for (size_t i = 0; i < sizeof layouts / sizeof layouts[0]; i++)
        test_register("layout", layouts[i].name, layout, &layouts[i], __FILE__, __LINE__);
}
