#include "runtimes/hotspot/attach.h"

#include "runtimes/hotspot/handler/plugin.h"
#include "runtimes/hotspot/handler/stub_names.h"

#include <sigwalk/hotspot.h>

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
HOT_DATA static struct vm_layout layout_in_use;
static atomic_bool registered;

const struct vm_layout *hotspot_layout(void)
{
    return registered ? &layout_in_use : NULL;
}

static struct caches *map_caches(void)
{
    /* Mapping twice the size leaves room to align it for a huge page. */
    char *memory = mmap(NULL, 2 * CACHES_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    memory += -(uintptr_t)memory % CACHES_SIZE;
    madvise(memory, CACHES_SIZE, MADV_HUGEPAGE);
    /* A huge page can take milliseconds to get, which is too long for a sample to wait. */
    *(volatile char *)memory = 0;
    return (struct caches *)memory;
}

int hotspot_register(const struct vm_layout *layout)
{
    struct sigwalk_runtime runtime = {
        .size = sizeof runtime,
        .name = "HotSpot",
        .data = &layout_in_use,
        .claims = hotspot_claims,
        .step = hotspot_step,
        .anchor = hotspot_anchor,
    };
    int error = -EALREADY;
    pthread_mutex_lock(&lock);
    if (!registered) {
        layout_in_use = *layout;
        if (!hotspot_caches)
            hotspot_caches = map_caches();
        error = sigwalk_runtime_register(&runtime);
        registered = !error;
    }
    pthread_mutex_unlock(&lock);
    return error;
}

enum { PATH_SIZE = 4096 };

static int copy_path_of_jvm(struct dl_phdr_info *module, size_t size, void *path)
{
    (void)size;
    const char *slash = strrchr(module->dlpi_name, '/');
    if (strcmp(slash ? slash + 1 : module->dlpi_name, "libjvm.so") != 0)
        return 0;
    snprintf(path, PATH_SIZE, "%s", module->dlpi_name);
    return 1;
}

static int find_and_register(char *problem, size_t problem_size)
{
    char path[PATH_SIZE];
    if (!dl_iterate_phdr(copy_path_of_jvm, path))
        return -ENOENT;
    /* This waits for a load in progress. The handle stays open, so that libjvm is never unloaded.
     */
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return -EAGAIN;

    struct vm_layout layout;
    int error = vm_layout_read(library, &layout, problem, problem_size);
    if (!error)
        error = hotspot_register(&layout);
    if (error)
        dlclose(library);
    return error == -EALREADY ? 0 : error;
}

int hotspot_attach(char *problem, size_t problem_size)
{
    int error = registered ? 0 : find_and_register(problem, problem_size);
    if (!error)
        sigwalk_enable_guarded_loads(layout_in_use.code_heaps,
                                     (uint64_t)hotspot_flag_address("CheckJNICalls"));
    return error;
}

int sigwalk_hotspot_attach(void)
{
    return hotspot_attach(NULL, 0);
}

void *hotspot_flag_address(const char *name)
{
    return registered ? vm_layout_flag(&layout_in_use, name) : NULL;
}

int32_t hotspot_thread_id(uint64_t java_thread)
{
    uint64_t os_thread;
    int32_t tid;
    bool readable =
        registered &&
        sigwalk_read_own(java_thread + layout_in_use.thread_os.offset, &os_thread,
                         sizeof os_thread) &&
        sigwalk_read_own(os_thread + layout_in_use.os_thread_id.offset, &tid, sizeof tid);
    return readable ? tid : 0;
}

void hotspot_add_stub(const char *name, uint64_t start, uint64_t size)
{
    /* Each adapter is a blob of its own, and the blob already has a name. */
    if (strncmp(name, "I2C/C2I", strlen("I2C/C2I")) == 0)
        return;
    uint32_t id = stub_name(name);
    pthread_mutex_lock(&lock);
    stub_names_add(id, start, size);
    pthread_mutex_unlock(&lock);
}
