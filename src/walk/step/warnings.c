/* What plug-ins have to tell the user. They find it out in a walk, where nothing can be printed. */
#include "walk/walker.h"

#include <sigwalk/runtime.h>

#include <stdatomic.h>

enum { MAX_WARNINGS = 8, WARNING_SIZE = 256 };

static char texts[MAX_WARNINGS][WARNING_SIZE];
static atomic_bool is_ready[MAX_WARNINGS];
static atomic_uint count;

void sigwalk_runtime_warn(const char *text)
{
    unsigned index = text && count < MAX_WARNINGS ? count++ : MAX_WARNINGS;
    if (index >= MAX_WARNINGS)
        return;
    for (size_t i = 0; i < WARNING_SIZE - 1 && text[i]; i++)
        texts[index][i] = text[i];
    is_ready[index] = true;
}

const char *walk_warning(size_t index)
{
    return index < MAX_WARNINGS && is_ready[index] ? texts[index] : NULL;
}
