#include "events/warm_up.h"

#include "events/handler/events.h"
#include "os/handler/kernel.h"
#include "writer/module_file.h"

#include <string.h>
#include <sys/auxv.h>

enum { POPULATE_WRITE = 23 }; /* madvise, from Linux 5.14 */

static bool is_warm;

static void take_if_clock(void *module, uint64_t address, uint64_t size, const char *name)
{
    (void)size;
    if (strcmp(name, "__vdso_clock_gettime") == 0 || strcmp(name, "__kernel_clock_gettime") == 0)
        atomic_store(&sampling.vdso_clock,
                     (clock_reader)(sigwalk_module_get(*(uint32_t *)module)->bias + address));
}

/* The handler may not call libc's clock_gettime, which sanitizers and libfaketime replace. */
static void find_vdso_clock(void)
{
    struct sigwalk_frame vdso;
    walk_native_frame(getauxval(AT_SYSINFO_EHDR), &vdso);
    if (vdso.module)
        visit_exports(vdso.module, take_if_clock, &vdso.module);
}

/* A page costs a third as much in bulk as it does when a sample faults on it. */
static void populate(const void *start, size_t size)
{
    kernel_call(SYS_madvise, (long)start, (long)size, POPULATE_WRITE, 0);
}

void warm_up_reset(void)
{
    is_warm = false;
}

void warm_up_if_due(void)
{
    if (is_warm || atomic_load(&sampling.taken) < WARM_UP_SAMPLES)
        return;
    is_warm = true;
    populate(sampling.queue.bytes, queue_usual_size(&sampling.queue));
    /* These outlast a recording, and a forked child does best to share the rules' pages. */
    static bool has_run;
    if (has_run)
        return;
    has_run = true;
    size_t size;
    const void *rules = walk_rule_memory(&size);
    populate(rules, size);
    find_vdso_clock();
}
