#include "collector/thread_watch.h"

#include "collector/proc.h"
#include "os/handler/kernel.h"

#include <string.h>
#include <unistd.h>

/* NSpid lists a thread's id in each namespace, its own last. */
static int32_t own_tid_in(const char *status, int32_t tid)
{
    const char *ids = status_value(status, "NSpid");
    for (char *end; g_ascii_isdigit(*ids); ids = end + strspn(end, "\t"))
        tid = (int32_t)strtol(ids, &end, 10);
    return tid;
}

static bool offer(struct channel_header *header, int32_t tid)
{
    for (size_t i = 0; i < MAX_THREADS_TO_ADOPT; i++) {
        if (atomic_compare_exchange_strong(&header->threads_to_adopt[i], &(int32_t){0}, tid)) {
            atomic_store(&header->has_threads_to_adopt, true);
            return true;
        }
    }
    return false;
}

static bool has_signal(const char *status, const char *set, int signo)
{
    return strtoull(status_value(status, set), NULL, 16) & signal_bit(signo);
}

/* When no known thread runs, the new one must be signalled itself. A signal would end a sleep with
 * EINTR, so this is only for a thread that has not slept since the last look. */
static void knock(pid_t pid, int32_t tid, const char *status, const struct channel_owner *owner)
{
    if (!owner->wake_cookie || !has_signal(status, "SigCgt", owner->signal) ||
        has_signal(status, "SigBlk", owner->signal))
        return;
    siginfo_t info = {.si_signo = owner->signal, .si_code = SI_QUEUE};
    memcpy(&info.si_value, &owner->wake_cookie, sizeof owner->wake_cookie);
    kernel_call(SYS_rt_tgsigqueueinfo, pid, tid, owner->signal, (long)&info);
}

void thread_watch_look(struct thread_watch *watch, pid_t pid, struct channel_header *header,
                       const struct channel_owner *owner, GHashTable *sampled)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    g_autoptr(GHashTable) earlier = g_steal_pointer(&watch->switches);
    watch->switches = g_hash_table_new(NULL, NULL);
    if (!watch->offered)
        watch->offered = g_hash_table_new(NULL, NULL);
    bool is_unanswered = atomic_load(&header->has_threads_to_adopt);

    for (const char *name; threads && (name = g_dir_read_name(threads));) {
        int32_t tid = (int32_t)strtol(name, NULL, 10);
        void *key = GINT_TO_POINTER(tid);
        if (tid == pid || (pid == owner->pid && g_hash_table_contains(sampled, key)) ||
            (!is_unanswered && g_hash_table_contains(watch->offered, key)))
            continue;
        g_autofree char *status = read_proc(pid, "task/%d/status", tid);
        if (!g_hash_table_contains(watch->offered, key) && offer(header, own_tid_in(status, tid)))
            g_hash_table_add(watch->offered, key);
        if (*status_value(status, "State") != 'R')
            continue;
        void *switches = GSIZE_TO_POINTER(
            1 + strtoul(status_value(status, "voluntary_ctxt_switches"), NULL, 10));
        g_hash_table_insert(watch->switches, key, switches);
        if (is_unanswered && earlier && g_hash_table_lookup(earlier, key) == switches) {
            if (is_seen_to_own_channel(pid, watch->arena, watch->channel))
                knock(pid, tid, status, owner);
            is_unanswered = false;
        }
    }
}

void thread_watch_release(struct thread_watch *watch)
{
    g_clear_pointer(&watch->switches, g_hash_table_unref);
    g_clear_pointer(&watch->offered, g_hash_table_unref);
}
