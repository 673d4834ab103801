#include "threads/registry.h"

#include "events/source.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/own_signal.h"
#include "os/system.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

enum { BUCKETS = 4096, MAX_LISTED = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t buckets[BUCKETS], used;
/* The first free slot's number, below a count of changes that tells a stale reading. */
static _Atomic uint64_t free_list;
static atomic_size_t counts[SLOT_REGISTERED + 1];
static bool arms_new_threads;
static atomic_bool defers_arming;
static struct thread_slot *listed_to_arm[MAX_LISTED];
static size_t listed_count;
static atomic_uint starts;

uint64_t registry_lock(void)
{
    uint64_t mask = block_signals();
    pthread_mutex_lock(&lock);
    return mask;
}

void registry_unlock(uint64_t mask)
{
    pthread_mutex_unlock(&lock);
    change_signal_mask(SIG_SETMASK, mask);
}

static struct thread_slot *slot_numbered(uint32_t number)
{
    return number ? &atomic_load(&sampling.slots)[number - 1] : NULL;
}

static uint32_t number_of(const struct thread_slot *slot)
{
    return (uint32_t)(slot - atomic_load(&sampling.slots)) + 1;
}

struct thread_slot *registry_at(size_t index)
{
    return index < used ? slot_numbered((uint32_t)index + 1) : NULL;
}

struct thread_slot *registry_find(int32_t tid)
{
    struct thread_slot *slot = slot_numbered(buckets[(uint32_t)tid % BUCKETS]);
    while (slot && slot->thread.tid != tid)
        slot = slot_numbered(slot->next);
    return slot;
}

static bool map_slots(void)
{
    const size_t size = MAX_THREADS * sizeof(struct thread_slot);
    struct thread_slot *none = NULL,
                       *slots = atomic_load(&sampling.slots) ? NULL : map_memory(size);
    if (slots && !atomic_compare_exchange_strong(&sampling.slots, &none, slots))
        munmap(slots, size);
    return atomic_load(&sampling.slots);
}

static bool replace_first_free(uint64_t *list, uint32_t number)
{
    return atomic_compare_exchange_weak(&free_list, list, (*list | UINT32_MAX) + 1 + number);
}

static struct thread_slot *take_slot(void)
{
    for (uint64_t list = atomic_load(&free_list); (uint32_t)list;) {
        struct thread_slot *slot = slot_numbered((uint32_t)list);
        if (replace_first_free(&list, slot->next))
            return slot;
    }
    for (uint32_t count = atomic_load(&used); count < MAX_THREADS;)
        if (atomic_compare_exchange_weak(&used, &count, count + 1))
            return slot_numbered(count + 1);
    return NULL;
}

struct thread_slot *registry_reserve(void)
{
    struct thread_slot *slot = map_slots() ? take_slot() : NULL;
    if (!slot) {
        notes_add("only %u threads can be sampled; the time of the rest is shown as [unsampled]",
                  atomic_load(&used));
        return NULL;
    }
    slot->state = SLOT_RESERVED;
    slot->thread = (struct walk_hints){0};
    slot->routine = NULL;
    slot->hidden_stack = (stack_t){0};
    atomic_store(&slot->pthread, 0);
    atomic_store(&slot->has_long_name, false);
    return slot;
}

static void count_from(struct thread_slot *slot, uint64_t counted_cpu_ns)
{
    slot->last_signalled_ns = counted_cpu_ns;
    atomic_store(&slot->is_signalled, false);
    atomic_store(&slot->is_deaf, false);
    atomic_store(&slot->rest_until_ns, 0);
    atomic_store(&slot->counted_cpu_ns, counted_cpu_ns);
    if (sampling.counts_off_cpu)
        atomic_store(&slot->counted_off_cpu_ns, time_off_cpu(counted_cpu_ns));
}

static int arm(struct thread_slot *slot)
{
    int result = source_arm(slot);
    /* The kernel has these two for a thread that has just ended. */
    if (result != 0 && result != -EINVAL && result != -ESRCH &&
        atomic_fetch_add(&sampling.unarmed_threads, 1) == 0)
        notes_add(source_event()->source == SOURCE_PERF
                      ? "some threads are not sampled: the kernel refused their perf events; raise "
                        "`ulimit -l` or kernel.perf_event_mlock_kb"
                      : "some threads have no timer, and their time is shown as [unsampled]: raise "
                        "RLIMIT_SIGPENDING (`ulimit -i`)");
    return result;
}

static bool list_to_arm(struct thread_slot *slot)
{
    if (!slot->is_listed_to_arm && listed_count < MAX_LISTED) {
        listed_to_arm[listed_count++] = slot;
        slot->is_listed_to_arm = true;
    }
    return slot->is_listed_to_arm;
}

static void empty_list(bool arms)
{
    while (listed_count > 0) {
        struct thread_slot *slot = listed_to_arm[--listed_count];
        slot->is_listed_to_arm = false;
        if (arms && slot_has_thread(slot) && !slot->is_armed)
            arm(slot);
    }
}

void registry_defer_arming(bool defers)
{
    if (!defers && !defers_arming)
        return;
    uint64_t mask = registry_lock();
    defers_arming = defers;
    empty_list(arms_new_threads);
    registry_unlock(mask);
}

unsigned registry_take_start_count(void)
{
    return atomic_exchange(&starts, 0);
}

int registry_enter(struct thread_slot *slot, enum slot_state state, uint64_t counted_cpu_ns)
{
    _Atomic uint32_t *bucket = &buckets[(uint32_t)slot->thread.tid % BUCKETS];
    slot->state = (uint8_t)state;
    slot->next = *bucket;
    *bucket = number_of(slot);
    atomic_fetch_add(&counts[state], 1);
    if (!arms_new_threads)
        return 0;
    count_from(slot, counted_cpu_ns);
    /* A thread that registers by itself must learn at once whether it got a source. */
    if (slot->routine && atomic_fetch_add(&starts, 1) == CHURN_ALARM && !defers_arming)
        wake_writer();
    return slot->routine && defers_arming && list_to_arm(slot) ? 0 : arm(slot);
}

static void free_slot(struct thread_slot *slot)
{
    slot->state = SLOT_FREE;
    uint64_t list = atomic_load(&free_list);
    do
        slot->next = (uint32_t)list;
    while (!replace_first_free(&list, number_of(slot)));
}

void registry_release(struct thread_slot *slot)
{
    atomic_fetch_add(&slot->generation, 1);
    if (slot_has_thread(slot)) {
        source_disarm(slot);
        _Atomic uint32_t *link = &buckets[(uint32_t)slot->thread.tid % BUCKETS];
        while (*link != number_of(slot))
            link = &slot_numbered(*link)->next;
        *link = slot->next;
        atomic_fetch_sub(&counts[slot->state], 1);
    }
    free_slot(slot);
}

static void visit_locked(void (*visit)(struct thread_slot *slot, void *data), void *data)
{
    for (size_t i = 0; i < used; i++)
        if (slot_has_thread(registry_at(i)))
            visit(registry_at(i), data);
}

void registry_visit(void (*visit)(struct thread_slot *slot, void *data), void *data)
{
    uint64_t mask = registry_lock();
    visit_locked(visit, data);
    registry_unlock(mask);
}

static void arm_from_now(struct thread_slot *slot, void *unused)
{
    (void)unused;
    if (slot->is_armed)
        return;
    count_from(slot, read_clock(thread_clock(slot->thread.tid)));
    arm(slot);
}

void registry_arm_all(void)
{
    uint64_t mask = registry_lock();
    arms_new_threads = true;
    visit_locked(arm_from_now, NULL);
    registry_unlock(mask);
}

static void disarm(struct thread_slot *slot, void *unused)
{
    (void)unused;
    source_disarm(slot);
}

void registry_disarm_all(void)
{
    uint64_t mask = registry_lock();
    arms_new_threads = false;
    defers_arming = false;
    visit_locked(disarm, NULL);
    registry_unlock(mask);
}

/* Another thread may have been in the middle of any change, so the links are built anew. */
void registry_after_fork(struct thread_slot *own)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    atomic_store(&free_list, 0);
    arms_new_threads = false;
    defers_arming = false;
    listed_count = 0;
    atomic_store(&counts[SLOT_FOUND], 0);
    atomic_store(&counts[SLOT_REGISTERED], 0);
    for (size_t i = used; i-- > 0;) {
        struct thread_slot *slot = registry_at(i);
        buckets[(uint32_t)slot->thread.tid % BUCKETS] = 0;
        /* A child inherits neither timers nor perf mappings. */
        slot->is_armed = slot->is_listed_to_arm = false;
        atomic_store(&slot->perf_ring, NULL);
        atomic_store(&slot->in_handler, false);
        if (slot == own)
            slot->state = SLOT_RESERVED;
        else
            free_slot(slot);
    }
}

size_t registry_count(enum slot_state state)
{
    return atomic_load(&counts[state]);
}
