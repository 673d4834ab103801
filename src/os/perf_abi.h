/* The little that is used of perf_event_open(2). Old sysroots lack its newer fields, and musl's
 * compiler has no kernel headers at all. */
#ifndef OS_PERF_ABI_H
#define OS_PERF_ABI_H

#include <stdint.h>

enum { PERF_HARDWARE = 0, PERF_SOFTWARE = 1 };
enum { PERF_CYCLES = 0, PERF_INSTRUCTIONS = 1, PERF_CACHE_MISSES = 3, PERF_BRANCH_MISSES = 5 };
enum { PERF_TASK_CLOCK = 1, PERF_PAGE_FAULTS = 2, PERF_CONTEXT_SWITCHES = 3 };

#define PERF_DISABLED UINT64_C(1)
#define PERF_EXCLUDE_KERNEL (UINT64_C(1) << 5)
#define PERF_EXCLUDE_HYPERVISOR (UINT64_C(1) << 6)
#define PERF_REMOVE_ON_EXEC (UINT64_C(1) << 36)
#define PERF_SIGTRAP (UINT64_C(1) << 37)

struct perf_attributes {
    uint32_t type, size;
    uint64_t config, sample_period, sample_type, read_format, flags;
    uint64_t unused[9];
    uint64_t signal_data;
};

enum {
    PERF_CLOSE_ON_EXEC = 8,
    PERF_TRAP_CODE = 6,       /* si_code of its SIGTRAP */
    PERF_TRAP_DATA_AT = 24,   /* where siginfo_t holds signal_data */
    PERF_RING_HEAD_AT = 1024, /* where the mapping holds how many bytes were ever written */
    PERF_BARE_RECORD_SIZE = 8
};

#endif
