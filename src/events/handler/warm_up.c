#include "events/handler/warm_up.h"

#include "os/handler/clock.h"
#include "os/handler/kernel.h"
#include "walk/walker.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

static bool is_named(const char *name, const char *wanted)
{
    return strlen(name) == strlen(wanted) && memcmp(name, wanted, strlen(name)) == 0;
}

static void take_if_clock(void *module, uint64_t address, uint64_t size, const char *name)
{
    (void)size;
    if (is_named(name, "__vdso_clock_gettime") || is_named(name, "__kernel_clock_gettime"))
        read_time_with((clock_reader)(sigwalk_module_get(*(uint32_t *)module)->bias + address));
}

static uint64_t vdso_address;

/* At load, since getauxval may set errno. */
__attribute__((constructor(101))) static void find_vdso(void)
{
    int saved = errno;
    vdso_address = getauxval(AT_SYSINFO_EHDR);
    errno = saved;
}

static void find_vdso_clock(void)
{
    struct sigwalk_frame vdso;
    walk_native_frame(vdso_address, &vdso);
    if (vdso.module)
        walk_visit_exports(vdso.module, take_if_clock, &vdso.module);
}

void warm_up_queue(const struct queue *queue)
{
    populate_memory(queue->bytes, queue_usual_size(queue));
}

void warm_up_process(void)
{
    static atomic_bool has_run;
    if (atomic_exchange(&has_run, true))
        return;
    find_vdso_clock();
}
