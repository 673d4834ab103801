/* Hooks for mmap. They count memory that is anonymous and writable: not files, or reservations. */
#include "agent/hooks/heap.h"
#include "agent/hooks/hooks.h"
#include "os/notes.h"
#include "os/system.h"
#include "sampler/calls.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#undef mmap64 /* musl makes it another name for mmap, and has the symbol too */

enum { MAX_PIECES = 1 << 17, MOST_NAPS = 10000, NAP_NS = 50000, KEEPS_OLD_RANGE = 4 };

/* What is left of a mapping. One that was not sampled has no weight: it is here for mremap. */
struct piece {
    uint64_t start, end;
    uint64_t id, weight, size; /* of the whole mapping */
    bool has_siblings;
};

/* The kernel zeroes it in a forked child. */
static struct {
    atomic_bool is_locked;
    atomic_size_t count;
    struct piece pieces[MAX_PIECES]; /* from high addresses down, as the kernel hands them out */
} * table;

static uint64_t page_size;

/* It gives up in the end, rather than wait for a holder that may never run again. */
static bool lock(uint64_t *mask)
{
    *mask = change_signal_mask(SIG_BLOCK, UINT64_MAX);
    for (int naps = 0; naps < MOST_NAPS; naps++) {
        if (!atomic_exchange(&table->is_locked, true))
            return true;
        sleep_for(NAP_NS);
    }
    change_signal_mask(SIG_SETMASK, *mask);
    return false;
}

static void unlock(uint64_t mask)
{
    atomic_store(&table->is_locked, false);
    change_signal_mask(SIG_SETMASK, mask);
}

static size_t first_below(uint64_t address)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->pieces[middle].start >= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool insert(struct piece piece)
{
    if (table->count == MAX_PIECES)
        return false;
    size_t index = first_below(piece.start);
    memmove(&table->pieces[index + 1], &table->pieces[index],
            (table->count++ - index) * sizeof piece);
    table->pieces[index] = piece;
    return true;
}

static void reweigh(const struct piece *piece, uint64_t bytes_left)
{
    for (size_t i = 0; piece->has_siblings && i < table->count; i++)
        if (table->pieces[i].id == piece->id)
            bytes_left += table->pieces[i].end - table->pieces[i].start;
    sampler_change_block(METRIC_NATIVEMEM, piece->id,
                         (uint64_t)((__uint128_t)piece->weight * bytes_left / piece->size));
}

static void cut(size_t index, uint64_t start, uint64_t end)
{
    struct piece below = table->pieces[index], above;
    memmove(&table->pieces[index], &table->pieces[index + 1],
            (--table->count - index) * sizeof below);
    below.has_siblings |= below.start < start && end < below.end;
    above = below;
    below.end = most_of(start, below.start);
    above.start = least_of(end, above.end);
    if (below.start < below.end)
        insert(below);
    if (above.start < above.end)
        insert(above);
    if (below.weight)
        reweigh(&below, below.has_siblings ? 0 : below.end - below.start + above.end - above.start);
}

static uint64_t whole_pages(uint64_t size)
{
    return (size + page_size - 1) & -page_size;
}

/* A range has gone. Another thread may have got it since, so mappings from `next_id` on are spared.
 * Returns whether any of it was counted memory. */
static bool forget(const void *address, uint64_t size, uint64_t next_id)
{
    uint64_t start = (uintptr_t)address, end = start + whole_pages(size), mask;
    bool was_known = false;
    if (table->count == 0 || !lock(&mask))
        return false;
    for (uint64_t limit = end; limit > start;) {
        size_t index = first_below(limit);
        if (index == table->count || table->pieces[index].end <= start)
            break;
        limit = table->pieces[index].start;
        if (table->pieces[index].id < next_id) {
            cut(index, start, end);
            was_known = true;
        }
    }
    unlock(mask);
    return was_known;
}

static void count(const void *address, uint64_t size)
{
    struct piece piece = {
        .start = (uintptr_t)address, .id = heap_new_id(), .size = whole_pages(size)};
    piece.end = piece.start + piece.size;
    struct called_event event = {.metric = METRIC_NATIVEMEM,
                                 .weight = sampler_weigh(METRIC_NATIVEMEM, piece.size),
                                 .amount = piece.size,
                                 .id = heap_follows_frees() ? piece.id : 0};
    if (event.weight)
        piece.weight = sampler_record(&event);
    uint64_t mask;
    bool is_locked = lock(&mask), is_kept = is_locked && insert(piece);
    if (is_locked)
        unlock(mask);
    if (is_kept || !piece.weight)
        return;
    int saved_errno = errno;
    sampler_release_block(METRIC_NATIVEMEM, piece.id);
    notes_add("over %d mappings were live at once, and nativelive leaves out the rest", MAX_PIECES);
    errno = saved_errno;
}

#define MAPS(name)                                                                                 \
    REAL(void *, name, (void *, size_t, int, int, int, off_t))                                     \
    static void *hook_##name(void *wanted, size_t size, int protection, int flags, int fd,         \
                             off_t offset)                                                         \
    {                                                                                              \
        return mapped(real_##name(wanted, size, protection, flags, fd, offset), size, protection,  \
                      flags, (uintptr_t)__builtin_return_address(0));                              \
    }

static void *mapped(void *address, size_t size, int protection, int flags, uint64_t caller)
{
    if (address == MAP_FAILED || is_allocators_own_call(caller))
        return address;
    forget(address, size, UINT64_MAX);
    if (flags & MAP_ANONYMOUS && protection & PROT_WRITE)
        count(address, size);
    return address;
}

MAPS(mmap)
MAPS(mmap64)
REAL(int, munmap, (void *, size_t))
REAL(void *, mremap, (void *, size_t, size_t, int, ...))

static int hook_munmap(void *address, size_t size)
{
    uint64_t next_id = heap_new_id();
    int result = real_munmap(address, size);
    if (result == 0)
        forget(address, size, next_id);
    return result;
}

static void *hook_mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & (MREMAP_FIXED | KEEPS_OLD_RANGE) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    uint64_t next_id = heap_new_id();
    void *address = real_mremap(old, old_size, size, flags, wanted);
    if (address == MAP_FAILED)
        return address;
    bool was_counted = forget(old, old_size, next_id);
    forget(address, size, UINT64_MAX);
    if (was_counted)
        count(address, size);
    return address;
}

static struct redirection functions[] = {HOOKED(munmap) HOOKED(mremap) HOOKED(mmap) HOOKED(mmap64)};

bool hook_mappings(void)
{
    uint64_t mask;
    page_size = (uint64_t)getpagesize();
    if (!table && !(table = map_wiped_on_fork(sizeof *table)))
        return false;
    if (lock(&mask)) {
        table->count = 0;
        unlock(mask);
    }
    return redirect(functions, COUNT_OF(functions), NULL);
}

void unhook_mappings(void)
{
    undo_redirections(functions, COUNT_OF(functions));
}
