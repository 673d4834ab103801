#include "walk/memory/memory.h"

#include "walk/walker.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sigwalk/runtime.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static atomic_bool kernel_copy_forbidden;

void walk_forbid_kernel_copy(void)
{
    atomic_store_explicit(&kernel_copy_forbidden, true, memory_order_relaxed);
}

int32_t memory_own_tid(struct memory *memory)
{
    if (!memory->own_tid)
        memory->own_tid = (int32_t)cpu_syscall(SYS_gettid, 0, 0, 0, 0, 0, 0);
    return memory->own_tid;
}

/* The kernel reads what is written to a pipe, and fails where a load would fault. The pipe is not
 * kept, because the host may close any descriptor. */
static bool copy_through_pipe(uint64_t address, void *buffer, size_t size)
{
    int ends[2] = {0};
    if (cpu_syscall(SYS_pipe2, (long)ends, O_CLOEXEC | O_NONBLOCK, 0, 0, 0, 0) != 0)
        return false;
    size_t done = 0;
    while (done < size) {
        long part = size - done < MEMORY_PAGE ? (long)(size - done) : MEMORY_PAGE;
        if (cpu_syscall(SYS_write, ends[1], (long)(address + done), part, 0, 0, 0) != part ||
            cpu_syscall(SYS_read, ends[0], (long)buffer + (long)done, part, 0, 0, 0) != part)
            break;
        done += (size_t)part;
    }
    cpu_syscall(SYS_close, ends[1], 0, 0, 0, 0, 0);
    cpu_syscall(SYS_close, ends[0], 0, 0, 0, 0, 0);
    return done == size;
}

static bool kernel_copy(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
    if (!atomic_load_explicit(&kernel_copy_forbidden, memory_order_relaxed)) {
        struct iovec to = {buffer, size}, from = {(void *)address, size};
        /* By thread id, because the process id stops working when the first thread exits. */
        long copied = cpu_syscall(SYS_process_vm_readv, memory_own_tid(memory), (long)&to, 1,
                                  (long)&from, 1, 0);
        if (copied >= 0 || copied == -EFAULT || copied == -ENOMEM)
            return copied == (long)size;
        walk_forbid_kernel_copy();
    }
    return copy_through_pipe(address, buffer, size);
}

HOT_IN_WALK bool memory_is_guarded(struct memory *memory)
{
    if (memory->method == MEMORY_UNDECIDED) {
        memory->method = MEMORY_KERNEL;
        if (guard_is_ready(memory))
            memory->method = MEMORY_GUARDED;
    }
    return memory->method == MEMORY_GUARDED;
}

static bool is_plausible(uint64_t address, size_t size)
{
    const uint64_t user_end = 1ULL << 56;
    return address >= MEMORY_PAGE && address < user_end && size < user_end;
}

/* They are filled in turn, so that most walks touch only the first page of them. */
static const uint8_t *spare_block(struct memory *memory, uint64_t address)
{
    struct spare_blocks *spare = memory->spare;
    for (uint32_t i = 0; i < spare->filled && i < SPARE_BLOCKS; i++)
        if (spare->addresses[i] == address)
            return spare->bytes[i];
    uint32_t next = spare->filled++ % SPARE_BLOCKS;
    bool is_copied = kernel_copy(memory, address, spare->bytes[next], SPARE_BLOCK_SIZE);
    spare->addresses[next] = is_copied ? address : 1;
    return is_copied ? spare->bytes[next] : NULL;
}

static bool read_spare_blocks(struct memory *memory, uint64_t address, uint8_t *buffer, size_t size)
{
    for (size_t part; size; address += part, buffer += part, size -= part) {
        size_t offset = address % SPARE_BLOCK_SIZE;
        const uint8_t *block = spare_block(memory, address - offset);
        part = size < SPARE_BLOCK_SIZE - offset ? size : SPARE_BLOCK_SIZE - offset;
        if (!block || !cpu_guarded_copy(buffer, (uint64_t)(block + offset), part))
            return false;
    }
    return true;
}

HOT_IN_WALK bool memory_probe(struct memory *memory, uint64_t address)
{
    /* An empty entry would pass for the first page. */
    if (!memory->probed || address < MEMORY_PAGE)
        return false;
    uint64_t page = address - address % MEMORY_PAGE;
    uint64_t *known = &memory->probed->addresses[page / MEMORY_PAGE % PROBED_PAGES];
    if (*known != page && !cpu_is_readable(address))
        return false;
    *known = page;
    return true;
}

static bool probe_range(struct memory *memory, uint64_t address, size_t size)
{
    uint64_t end = address + size;
    while (address < end && memory_probe(memory, address))
        address += MEMORY_PAGE - address % MEMORY_PAGE;
    return address >= end;
}

HOT_IN_WALK bool memory_read_own(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
    if (!is_plausible(address, size))
        return false;
    /* A protection key can fail a probe, but does not bind the kernel's copy. */
    if (memory_is_guarded(memory) || probe_range(memory, address, size))
        return cpu_guarded_copy(buffer, address, size);
    if (memory->spare && size <= MEMORY_BLOCK)
        return read_spare_blocks(memory, address, buffer, size);
    uint64_t offset = address % MEMORY_BLOCK, block = address - offset;
    if (offset + size > MEMORY_BLOCK)
        return kernel_copy(memory, address, buffer, size);
    if (memory->block_address != block) {
        memory_forget(memory);
        if (!kernel_copy(memory, block, memory->block, MEMORY_BLOCK))
            return false;
        memory->block_address = block;
    }
    return cpu_guarded_copy(buffer, (uint64_t)(memory->block + offset), size);
}

HOT_IN_WALK bool memory_read_process(struct memory *memory, uint64_t address, void *buffer,
                                     size_t size)
{
    if (memory->process)
        return memory->process->memory.read(memory->process->memory.data, address, buffer, size);
    return memory_read_own(memory, address, buffer, size);
}

HOT_IN_WALK bool memory_read(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
    /* Not memcpy, which a sanitizer in the host replaces with one that checks red zones. */
    if (range_holds(memory->live_start, memory->live_size, address, size))
        return cpu_guarded_copy(buffer, address, size);
    if (memory->reader)
        return memory->reader->read(memory->reader->data, address, buffer, size);
    return memory_read_own(memory, address, buffer, size);
}

/* Returns how many ranges it copied whole. */
static size_t kernel_copy_ranges(struct memory *memory, const struct sigwalk_range *ranges,
                                 size_t count, void *buffer)
{
    struct iovec to = {buffer, 0}, from[SIGWALK_MAX_RANGES];
    for (size_t i = 0; i < count; i++) {
        from[i] = (struct iovec){(void *)ranges[i].start, ranges[i].end - ranges[i].start};
        to.iov_len += from[i].iov_len;
    }
    long copied = cpu_syscall(SYS_process_vm_readv, memory_own_tid(memory), (long)&to, 1,
                              (long)from, (long)count, 0);
    size_t whole = 0;
    for (; whole < count && copied >= (long)from[whole].iov_len; whole++)
        copied -= (long)from[whole].iov_len;
    return whole;
}

size_t memory_read_ranges(struct memory *memory, const struct sigwalk_range *ranges, size_t count,
                          void *buffer)
{
    bool is_by_kernel = count && !memory->reader && !memory->probed && !memory_is_guarded(memory) &&
                        !atomic_load_explicit(&kernel_copy_forbidden, memory_order_relaxed);
    size_t copied = is_by_kernel ? kernel_copy_ranges(memory, ranges, count, buffer) : 0;
    uint8_t *next = buffer;
    for (size_t i = 0; i < count; i++) {
        size_t size = ranges[i].end - ranges[i].start;
        if (i >= copied && !memory_read(memory, ranges[i].start, next, size))
            return i;
        next += size;
    }
    return count;
}

HOT_IN_WALK void memory_admit_page(struct memory *memory, uint64_t address)
{
    uint64_t page = address - address % MEMORY_PAGE, word;
    if (memory->method == MEMORY_GUARDED ? !cpu_guarded_copy(&word, address & ~7ULL, sizeof word)
                                         : !cpu_is_readable(address))
        return;
    if (page != memory->live_start + memory->live_size) {
        memory->live_start = page;
        memory->live_size = 0;
    }
    memory->live_size += MEMORY_PAGE;
}

/* FUTEX_CMP_REQUEUE with no waiters to move only compares the word. It cannot fault, and is far
 * quicker than process_vm_readv. */
static long kernel_compare(uint64_t address, uint32_t value)
{
    return cpu_syscall(SYS_futex, (long)address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, (long)address,
                       value);
}

bool memory_holds(struct memory *memory, uint64_t address, uint64_t value)
{
    uint64_t actual = ~value;
    if (memory->process)
        return memory_read_process(memory, address, &actual, sizeof actual) && actual == value;
    if (memory_is_guarded(memory) || probe_range(memory, address, sizeof actual))
        return cpu_guarded_copy(&actual, address, sizeof actual) && actual == value;
    long result = kernel_compare(address, (uint32_t)value);
    if (!result)
        result = kernel_compare(address + 4, (uint32_t)(value >> 32));
    /* EFAULT may only mean a protection key, which does not bind the kernel's copy. */
    if (!result || result == -EAGAIN)
        return !result;
    return kernel_copy(memory, address, &actual, sizeof actual) && actual == value;
}

bool walk_copy(uint64_t address, void *buffer, size_t size)
{
    struct memory memory;
    memory_init(&memory, NULL);
    return is_plausible(address, size) && kernel_copy(&memory, address, buffer, size);
}

bool sigwalk_read_own(uint64_t address, void *buffer, size_t size)
{
    return walk_copy(address, buffer, size);
}
