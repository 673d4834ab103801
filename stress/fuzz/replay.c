/* Runs a fuzz target on the given files, with no libFuzzer: for coverage and for debuggers. */
#include "fuzzer.h"

#include <glib.h>

#pragma weak LLVMFuzzerInitialize

int main(int argc, char **argv)
{
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        g_autofree char *data = NULL;
        size_t size;
        REQUIRE(g_file_get_contents(argv[i], &data, &size, NULL), "cannot read %s", argv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
    }
    return 0;
}
