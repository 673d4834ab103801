#include "sample/vdso_clock.h"

#include "sample/handler/sampling.h"
#include "sample/module_file.h"

#include <string.h>
#include <sys/auxv.h>

static void take_if_clock(void *module, uint64_t address, uint64_t size, const char *name)
{
    (void)size;
    if (strcmp(name, "__vdso_clock_gettime") == 0 || strcmp(name, "__kernel_clock_gettime") == 0)
        atomic_store(&sampling.vdso_clock,
                     (clock_reader)(sigwalk_module_get(*(uint32_t *)module)->bias + address));
}

void vdso_clock_find(void)
{
    static bool has_looked;
    if (has_looked)
        return;
    has_looked = true;
    struct sigwalk_frame vdso;
    walk_native_frame(getauxval(AT_SYSINFO_EHDR), &vdso);
    if (vdso.module)
        visit_exports(vdso.module, take_if_clock, &vdso.module);
}
