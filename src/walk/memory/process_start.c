/* libc's answers need the thread pointer, for errno and the stack protector. A host may have moved
 * that when a signal comes, so they are fetched when the library is loaded. */
#include "walk/memory/memory.h"
#include "walk/walker.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

static struct process_start start;
HOT_DATA static atomic_bool is_known;

/* After `ld.so PROGRAM`, the kernel takes the loader for the program, and has loaded no other. */
static bool was_run_by_loader(void)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)start.segments;
    bool needs_loader = false;
    for (size_t i = 0; i < start.segment_count; i++)
        needs_loader |= segments[i].p_type == PT_INTERP;
    return needs_loader && getauxval(AT_BASE) == 0;
}

static const char *find_program_path(void)
{
    static char path[PATH_MAX];
    if (!was_run_by_loader() && cpu_syscall(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe",
                                            (long)path, sizeof path - 1, 0, 0) > 0)
        return path;
    const char *as_run = (const char *)getauxval(AT_EXECFN);
    return as_run ? as_run : path;
}

__attribute__((constructor(101))) static void ask_libc(void)
{
    int saved = errno;
    start.first_stack_end = getauxval(AT_RANDOM);
    start.segments = getauxval(AT_PHDR);
    start.segment_count = getauxval(AT_PHNUM);
    start.entry = getauxval(AT_ENTRY);
    start.vdso = getauxval(AT_SYSINFO_EHDR);
    start.descriptor_offset = (uint64_t)pthread_self() - cpu_thread_pointer();
    start.path = find_program_path();
    errno = saved;
    atomic_store_explicit(&is_known, true, memory_order_release);
}

const struct process_start *process_start(void)
{
    /* Another constructor may walk before ours has run. */
    if (!atomic_load_explicit(&is_known, memory_order_acquire))
        ask_libc();
    return &start;
}

uint64_t walk_own_pthread(void)
{
    return cpu_thread_pointer() + process_start()->descriptor_offset;
}

uint64_t walk_thread_pointer_of(uint64_t pthread)
{
    return pthread ? pthread - process_start()->descriptor_offset : 0;
}
