/* Go walks, over damaged images of a program's stacks, threads and tables. */
#include "snapshots.h"

#include <sigwalk/go.h>

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    return sigwalk_go_attach() || load_snapshots();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return walk_damaged_snapshot(data, size);
}
