#include "events/warm_up.h"

#include "os/handler/clock.h"
#include "os/system.h"
#include "walk/walker.h"

#include <string.h>
#include <sys/auxv.h>

static void take_if_clock(void *module, uint64_t address, uint64_t size, const char *name)
{
    (void)size;
    if (strcmp(name, "__vdso_clock_gettime") == 0 || strcmp(name, "__kernel_clock_gettime") == 0)
        read_time_with((clock_reader)(sigwalk_module_get(*(uint32_t *)module)->bias + address));
}

static void find_vdso_clock(void)
{
    struct sigwalk_frame vdso;
    walk_native_frame(getauxval(AT_SYSINFO_EHDR), &vdso);
    if (vdso.module)
        walk_visit_exports(vdso.module, take_if_clock, &vdso.module);
}

void warm_up_process(void)
{
    static bool has_run;
    if (has_run)
        return;
    has_run = true;
    size_t size;
    const void *rules = walk_rule_memory(&size);
    populate_memory(rules, size);
    find_vdso_clock();
}
