#include "threads/thread_scan.h"

#include "os/handler/kernel.h"
#include "os/system.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char task_folder[] = "/proc/self/task";

/* The folder has a link for each thread. 0 if there is no /proc. */
static size_t count_threads(void)
{
    struct stat status;
    return stat(task_folder, &status) == 0 && status.st_nlink > 2 ? status.st_nlink - 2 : 0;
}

static size_t count_known(const struct thread_scan *scan)
{
    return registry_thread_count(scan->registry) + 1; /* the writer */
}

bool threads_have_changed(const struct thread_scan *scan)
{
    return count_threads() != count_known(scan);
}

/* glibc has exported it, for debuggers, since 2.34. */
atomic_uint *find_libc_thread_count(void)
{
    atomic_uint *count = dlsym(RTLD_DEFAULT, "__nptl_nthreads");
    if (!count)
        dlerror();
    return count;
}

bool threads_seem_the_same(struct thread_scan *scan, uint64_t now_ns)
{
    if (now_ns < scan->next_recount_ns)
        return scan->libc_thread_count && atomic_load(scan->libc_thread_count) == count_known(scan);
    scan->next_recount_ns = now_ns + NS_PER_SECOND;
    return false;
}

/* A main thread that has ended stays listed, as a zombie. */
static bool main_thread_has_ended(void)
{
    char text[128];
    if (read_small_file("/proc/self/stat", text, sizeof text) <= 0)
        return false;
    const char *after_name = strrchr(text, ')');
    return after_name && strncmp(after_name, ") Z", 3) == 0;
}

bool writer_is_alone(void)
{
    return count_threads() == 2 && main_thread_has_ended();
}

static void meet_thread(struct thread_scan *scan, int32_t tid)
{
    uint64_t mask = registry_lock(scan->registry);
    struct thread_slot *slot = registry_find(scan->registry, tid);
    if (!slot && (slot = registry_reserve(scan->registry))) {
        slot->thread.tid = tid;
        scan->found(slot, scan->data);
    }
    if (slot)
        slot->last_scan = scan->number;
    registry_unlock(scan->registry, mask);
}

static void release_if_gone(struct thread_slot *slot, void *data)
{
    const struct thread_scan *scan = data;
    /* A listing can skip a live thread while others end, so the kernel is asked again. */
    if (slot->last_scan != scan->number && !thread_exists(slot->thread.tid))
        scan->ended(slot, scan->data);
}

/* In a new pid namespace, /proc may still show the ids of the old one. */
static bool shows_own_ids(void)
{
    char link[32] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

void scan_threads(struct thread_scan *scan)
{
    int fd = shows_own_ids() ? open(task_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    int32_t self = current_tid();
    scan->number++;
    _Alignas(struct dirent) char entries[8192] = {0};
    for (long size;
         (size = kernel_call(SYS_getdents64, fd, (long)entries, sizeof entries, 0)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent *entry = (const struct dirent *)(entries + at);
            int32_t tid = (int32_t)strtol(entry->d_name, NULL, 10);
            if (tid > 0 && tid != self)
                meet_thread(scan, tid);
            at += entry->d_reclen;
        }
    }
    close(fd);
    registry_visit(scan->registry, release_if_gone, scan);
}

void read_thread_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE])
{
    char path[64];
    snprintf(path, sizeof path, "%s/%d/comm", task_folder, slot->thread.tid);
    ssize_t size = read_small_file(path, name, THREAD_NAME_SIZE);
    name[size > 0 ? size - 1 : 0] = '\0';
    prefer_long_name(slot, name);
}
