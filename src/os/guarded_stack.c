#include "os/guarded_stack.h"

#include "os/handler/kernel.h"
#include "os/system.h"

#include <sys/mman.h>
#include <unistd.h>

enum { INSTALL_GUARD = 102 }; /* madvise, from Linux 6.13: a guard that costs no extra mapping */

void *map_guarded_stack(size_t size)
{
    size_t page = (size_t)getpagesize();
    char *guard = map_memory(page + size);
    if (!guard)
        return NULL;
    /* An emulator may accept any advice, and do nothing. */
    bool is_guarded = kernel_call(SYS_madvise, (long)guard, (long)page, INSTALL_GUARD, 0) == 0 &&
                      !cpu_is_readable((uintptr_t)guard);
    if (is_guarded || mprotect(guard, page, PROT_NONE) == 0)
        return guard + page;
    munmap(guard, page + size);
    return NULL;
}
