#include "os/handler/kernel.h"
#include "threads/handler/slot.h"

#include <string.h>
#include <sys/prctl.h>

enum { SURROGATE_LEAD = 0xed };

/* A JVM gives the kernel modified UTF-8, which differs from the first surrogate on. */
static bool starts_with(const char *text, const char *start)
{
    while (*start && *start == *text)
        start++, text++;
    return !*start || (uint8_t)*start == SURROGATE_LEAD;
}

HOT_IN_WALK void prefer_long_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE])
{
    if (atomic_load(&slot->has_long_name) &&
        (slot->is_named_by_plugin || starts_with(slot->name_when_named, name) ||
         starts_with(slot->long_name, name)))
        memcpy(name, slot->long_name, THREAD_NAME_SIZE);
}

HOT_IN_WALK void take_name_from_plugin(struct thread_slot *slot, const char given[THREAD_NAME_SIZE],
                                       char name[THREAD_NAME_SIZE])
{
    if (!given[0])
        return;
    memcpy(name, given, THREAD_NAME_SIZE);
    memcpy(slot->long_name, given, THREAD_NAME_SIZE);
    slot->is_named_by_plugin = true;
    slot->has_long_name = true;
}

void copy_own_thread_name(const struct thread_slot *slot, char name[THREAD_NAME_SIZE])
{
    kernel_call(SYS_prctl, PR_GET_NAME, (long)name, 0, 0);
    prefer_long_name(slot, name);
}

/* 0 while renames go unseen. */
HOT_DATA static _Atomic uint32_t rename_count;

void count_rename(void)
{
    rename_count++;
}

HOT_IN_WALK void recall_own_thread_name(struct thread_slot *slot, bool is_stale,
                                        char name[THREAD_NAME_SIZE])
{
    uint32_t count = rename_count;
    if (is_stale || !count || count != slot->recent.rename_count)
        kernel_call(SYS_prctl, PR_GET_NAME, (long)slot->recent.name, 0, 0);
    slot->recent.rename_count = count;
    memcpy(name, slot->recent.name, KERNEL_NAME_SIZE);
    prefer_long_name(slot, name);
}
