/* The plug-in for JVMs in other processes. Those walks are never in a signal handler, so it may
 * read a layout in the middle of one. */
#include "runtimes/hotspot/attach.h"
#include "runtimes/hotspot/handler/plugin.h"
#include "runtimes/hotspot/tables.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

enum { MAX_JVMS = 256 };

static struct jvm {
    uint32_t module;
    struct vm_layout layout;
} jvms[MAX_JVMS];
static _Atomic uint32_t jvm_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* NULL unless the process being walked is a JVM that is known. */
static struct vm_layout *layout_for(struct sigwalk_walk *walk)
{
    for (size_t i = sigwalk_walk_is_own(walk) ? 0 : jvm_count; i-- > 0;)
        if (sigwalk_find_module(walk, jvms[i].layout.code_heaps) == jvms[i].module)
            return &jvms[i].layout;
    return NULL;
}

static void publish(uint32_t module, const struct vm_layout *layout)
{
    pthread_mutex_lock(&lock);
    if (jvm_count < MAX_JVMS) {
        jvms[jvm_count] = (struct jvm){module, *layout};
        jvm_count++;
    }
    pthread_mutex_unlock(&lock);
}

static bool inspect(void *unused, struct sigwalk_walk *walk, uint32_t module)
{
    (void)unused;
    struct sigwalk_range symbol;
    if (sigwalk_walk_is_own(walk) ||
        !sigwalk_find_symbol(walk, module, "gHotSpotVMStructs", &symbol))
        return true;
    struct vm_tables tables;
    struct vm_layout layout;
    char problem[128], warning[256];
    int error = vm_tables_copy(walk, module, &tables)
                    ? vm_layout_from_tables(&tables, &layout, problem, sizeof problem)
                    : -EAGAIN;
    vm_tables_free_copy(&tables);
    if (!error)
        publish(module, &layout);
    if (error == -ENOTSUP) {
        snprintf(warning, sizeof warning, "Java frames are missing, as this JVM is unknown: %s",
                 problem);
        sigwalk_runtime_warn(warning);
    }
    return error != -EAGAIN;
}

static bool claims(void *unused, struct sigwalk_walk *walk, uint64_t pc)
{
    (void)unused;
    struct vm_layout *layout = layout_for(walk);
    return layout && hotspot_claims(layout, walk, pc);
}

static int step(void *unused, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    (void)unused;
    struct vm_layout *layout = layout_for(walk);
    return layout ? hotspot_step(layout, walk, cursor) : SIGWALK_STOP_BAD_RUNTIME_CODE;
}

static int anchor(void *unused, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    (void)unused;
    struct vm_layout *layout = layout_for(walk);
    return layout ? hotspot_anchor(layout, walk, cursor) : SIGWALK_STOP_NO_ANCHOR;
}

static void add_plugin(void)
{
    sigwalk_runtime_register(&(struct sigwalk_runtime){.size = sizeof(struct sigwalk_runtime),
                                                       .name = "HotSpot",
                                                       .claims = claims,
                                                       .step = step,
                                                       .anchor = anchor,
                                                       .inspect = inspect});
}

void hotspot_attach_to_others(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_plugin);
}
