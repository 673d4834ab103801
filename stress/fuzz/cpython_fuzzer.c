/* Python walks, over damaged images of interpreters' threads, frames and code objects. */
#include "snapshots.h"

#include <sigwalk/cpython.h>

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    return sigwalk_cpython_attach() || load_snapshots();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return walk_damaged_snapshot(data, size);
}
