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
#define PERF_EXCLUDE_KERNEL_CHAIN (UINT64_C(1) << 21)
#define PERF_EXCLUDE_USER_CHAIN (UINT64_C(1) << 22)
#define PERF_USE_CLOCK (UINT64_C(1) << 25)
#define PERF_REMOVE_ON_EXEC (UINT64_C(1) << 36)
#define PERF_SIGTRAP (UINT64_C(1) << 37)

/* A sample holds those that were asked for, in this order. */
enum {
    PERF_SAMPLE_TIME = 1 << 2,
    PERF_SAMPLE_CHAIN = 1 << 5,
    PERF_SAMPLE_REGISTERS = 1 << 12,
    PERF_SAMPLE_STACK = 1 << 13
};

/* A call chain holds the kernel's addresses, and marks from this value up. */
#define KERNEL_START (UINT64_C(0xff) << 56)
#define PERF_FIRST_CONTEXT_MARK (UINT64_MAX - 4094)

struct perf_attributes {
    uint32_t type, size;
    uint64_t config, sample_period, sample_type, read_format, flags;
    uint64_t unused[4];
    uint64_t register_mask;
    uint32_t stack_size;
    int32_t clock;
    uint64_t later_unused[3];
    uint64_t signal_data;
};

enum {
    PERF_CLOSE_ON_EXEC = 8,
    PERF_TRAP_CODE = 6,       /* si_code of its SIGTRAP */
    PERF_TRAP_DATA_AT = 24,   /* where siginfo_t holds signal_data */
    PERF_RING_HEAD_AT = 1024, /* where the mapping holds how many bytes were ever written */
    PERF_RING_TAIL_AT = 1032, /* and how many were read, if it is writable */
    PERF_BARE_RECORD_SIZE = 8,
    PERF_RECORD_SAMPLE = 9,
    PERF_ATTRIBUTES_WITH_CLOCK = 96 /* their size, from Linux 4.1 */
};

/* Requests for ioctl. The second enables the event for so many samples. */
enum { PERF_ENABLE = 0x2400, PERF_ENABLE_FOR = 0x2402, PERF_SET_PERIOD = 0x40082404 };

#endif
