/* Every read of memory that may not be there. */
#ifndef WALK_MEMORY_MEMORY_H
#define WALK_MEMORY_MEMORY_H

#include "cpu.h"
#include "walk/process.h"

/* The smallest page of any CPU: memory is readable or not in units of at least this. */
enum { MEMORY_PAGE = 4096, MEMORY_BLOCK = 512 };

enum memory_method { MEMORY_UNDECIDED, MEMORY_GUARDED, MEMORY_KERNEL };

/* More of what the kernel has copied, for a walk that has the stack to spare. */
enum { SPARE_BLOCKS = 32, SPARE_BLOCK_SIZE = 1024 };
struct spare_blocks {
    uint32_t filled; /* how often; past the last, the oldest is replaced */
    uint64_t addresses[SPARE_BLOCKS];
    uint8_t bytes[SPARE_BLOCKS][SPARE_BLOCK_SIZE];
};

/* With no other thread to change them, pages that were readable stay so for the walk. */
enum { PROBED_PAGES = 16 };
struct probed_pages {
    uint64_t addresses[PROBED_PAGES];
};

/* One walk's view of memory. */
struct memory {
    struct walk_process *process;        /* NULL for this process */
    const struct sigwalk_reader *reader; /* NULL for this process's memory as it is now */
    uint64_t live_start, live_size;      /* pages of the stack that this walk has probed */
    enum memory_method method;
    bool takes_faults;           /* as in walk_hints */
    int32_t own_tid;             /* 0 until it is needed */
    struct spare_blocks *spare;  /* if not NULL, they serve in place of `block` */
    struct probed_pages *probed; /* NULL if another thread may run */
    uint64_t block_address;      /* of the last block that the kernel copied; 1 for none */
    uint8_t block[MEMORY_BLOCK];
};

/* What was copied earlier may be out of date. */
static inline void memory_forget(struct memory *memory)
{
    memory->block_address = 1;
    if (memory->spare)
        memory->spare->filled = 0;
}

static inline void memory_init(struct memory *memory, const struct sigwalk_reader *reader)
{
    memory->process = NULL;
    memory->reader = reader;
    memory->live_start = memory->live_size = 0;
    memory->method = MEMORY_UNDECIDED;
    memory->takes_faults = false;
    memory->own_tid = 0;
    memory->spare = NULL;
    memory->probed = NULL;
    memory_forget(memory);
}

static inline void memory_init_process(struct memory *memory, struct walk_process *process)
{
    memory_init(memory, &process->memory);
    memory->process = process;
}

static inline bool range_holds(uint64_t start, uint64_t size, uint64_t address, uint64_t length)
{
    return address - start < size && size - (address - start) >= length;
}

/* Reads through the walk's reader, if it has one. */
bool memory_read(struct memory *memory, uint64_t address, void *buffer, size_t size);

/* As sigwalk_read_ranges(). */
struct sigwalk_range;
size_t memory_read_ranges(struct memory *memory, const struct sigwalk_range *ranges, size_t count,
                          void *buffer);

/* Reads the process being walked, bypassing any reader that stands in for its stack. Code and CFI
 * always come from here, so such a reader cannot put anything into a cache. */
bool memory_read_process(struct memory *memory, uint64_t address, void *buffer, size_t size);

/* Reads the calling process, whichever is being walked. */
bool memory_read_own(struct memory *memory, uint64_t address, void *buffer, size_t size);

/* Whether plain loads may read the page of `address`, in this process, for the rest of the walk. */
bool memory_probe(struct memory *memory, uint64_t address);

/* Lets plain loads read a page of a stack that stays mapped, if the page is readable now. */
void memory_admit_page(struct memory *memory, uint64_t address);

/* Whether the process holds `value` right now at `address`, a multiple of 4. */
bool memory_holds(struct memory *memory, uint64_t address, uint64_t value);

/* Whether this walk reads the calling process by guarded loads. */
bool memory_is_guarded(struct memory *memory);

int32_t memory_own_tid(struct memory *memory);

/* Whether a fault in cpu_guarded_copy() would be caught on this thread, now. */
bool guard_is_ready(struct memory *memory);

/* Allows guarded loads once the fault handlers lie from `start` up to `end`, unless the byte at
 * `veto` is set. False if there is no room for another range. */
bool guard_allow(uint64_t start, uint64_t end, uint64_t veto);

/* What the kernel and libc told the process when it started. */
struct process_start {
    uint64_t first_stack_end; /* where the stack of the first thread ends */
    uint64_t segments, segment_count, entry, vdso;
    uint64_t descriptor_offset; /* from any thread's pointer to its pthread_t */
    const char *path;           /* of the program */
};

const struct process_start *process_start(void);

bool is_first_thread(void);

/* The end of the calling thread's stack if that is known to hold `sp`, else 0. `self` is the
 * thread's pthread_t, which is only compared. */
uint64_t own_stack_end(uint64_t sp, uint64_t self, int32_t tid);

#endif
