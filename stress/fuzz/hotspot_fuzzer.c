/* HotSpot walks, over damaged images of JVMs. */
#include "snapshots.h"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    return load_snapshots();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return walk_damaged_snapshot(data, size);
}
