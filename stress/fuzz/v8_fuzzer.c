/* JavaScript walks, over damaged images of V8's stacks, heap and code. */
#include "snapshots.h"

#include <sigwalk/v8.h>

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    return sigwalk_v8_attach() || load_snapshots();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return walk_damaged_snapshot(data, size);
}
