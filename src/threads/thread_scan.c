#include "threads/thread_scan.h"

#include "os/handler/kernel.h"
#include "os/system.h"
#include "threads/registry.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char task_folder[] = "/proc/self/task";
static uint32_t scan_number;
static atomic_uint *libc_thread_count;

/* The folder has a link for each thread. 0 if there is no /proc. */
static size_t count_threads(void)
{
    struct stat status;
    return stat(task_folder, &status) == 0 && status.st_nlink > 2 ? status.st_nlink - 2 : 0;
}

static size_t count_known(void)
{
    return registry_count(SLOT_FOUND) + registry_count(SLOT_REGISTERED) + 1; /* the writer */
}

bool threads_have_changed(void)
{
    return count_threads() != count_known();
}

void thread_scan_prepare(void)
{
    /* glibc has exported it, for debuggers, since 2.34. */
    libc_thread_count = dlsym(RTLD_DEFAULT, "__nptl_nthreads");
    if (!libc_thread_count)
        dlerror();
}

bool threads_seem_the_same(uint64_t now_ns)
{
    static uint64_t doubt_at_ns;
    if (now_ns < doubt_at_ns)
        return libc_thread_count && atomic_load(libc_thread_count) == count_known();
    doubt_at_ns = now_ns + NS_PER_SECOND;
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

/* Its time so far goes to the process: it may be a registered thread on its way out. */
static void meet_thread(int32_t tid)
{
    uint64_t mask = registry_lock();
    struct thread_slot *slot = registry_find(tid);
    if (!slot && (slot = registry_reserve())) {
        slot->thread.tid = tid;
        registry_enter(slot, SLOT_FOUND, read_clock(thread_clock(tid)));
    }
    if (slot)
        slot->last_scan = scan_number;
    registry_unlock(mask);
}

static void release_if_gone(struct thread_slot *slot, void *unused)
{
    (void)unused;
    /* A listing can skip a live thread while others end, so the kernel is asked again. */
    if (slot->last_scan != scan_number && !thread_exists(slot->thread.tid))
        registry_release(slot);
}

/* In a new pid namespace, /proc may still show the ids of the old one. */
static bool shows_own_ids(void)
{
    char link[32] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

void scan_threads(void)
{
    int fd = shows_own_ids() ? open(task_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    int32_t self = current_tid();
    scan_number++;
    _Alignas(struct dirent) char entries[8192] = {0};
    for (long size;
         (size = kernel_call(SYS_getdents64, fd, (long)entries, sizeof entries, 0)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent *entry = (const struct dirent *)(entries + at);
            int32_t tid = (int32_t)strtol(entry->d_name, NULL, 10);
            if (tid > 0 && tid != self)
                meet_thread(tid);
            at += entry->d_reclen;
        }
    }
    close(fd);
    registry_visit(release_if_gone, NULL);
}

void read_thread_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE])
{
    char path[64];
    snprintf(path, sizeof path, "%s/%d/comm", task_folder, slot->thread.tid);
    ssize_t size = read_small_file(path, name, THREAD_NAME_SIZE);
    name[size > 0 ? size - 1 : 0] = '\0';
    prefer_long_name(slot, name);
}
