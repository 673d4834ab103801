#include "agent/jvm/live_objects.h"

#include "agent/agent.h"
#include "sampler/calls.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { FIRST_CAPACITY = 4096 };

struct followed {
    jweak reference;
    uint64_t id; /* 0 for a canary */
    uint64_t weight;
    uint32_t epoch; /* how many pauses came before it */
    bool has_survived;
};

/* A pause waits for the lock, and a JNI call waits for a pause, so none is made under the lock. */
static struct {
    pthread_mutex_t lock;
    bool is_open;
    /* After the objects come the references of freed ones, which only a Java thread can delete. */
    struct followed *entries;
    size_t objects, references, capacity;
    uint32_t collected_epoch; /* the latest whose canary has gone */
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Atomic uint32_t epoch = 1, canary_epoch;

void live_objects_start(jvmtiEnv *jvmti)
{
    pthread_mutex_lock(&table.lock);
    table.is_open = true;
    pthread_mutex_unlock(&table.lock);
    epoch++;
    (*jvmti)->AddCapabilities(jvmti,
                              &(jvmtiCapabilities){.can_generate_garbage_collection_events = 1});
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
                                       NULL);
}

void live_objects_stop(jvmtiEnv *jvmti, JNIEnv *jni)
{
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
                                       NULL);
    pthread_mutex_lock(&table.lock);
    struct followed *entries = table.entries;
    size_t references = table.references, capacity = table.capacity;
    table.is_open = false;
    table.entries = NULL;
    table.objects = table.references = table.capacity = 0;
    pthread_mutex_unlock(&table.lock);
    for (size_t i = 0; i < references; i++)
        (*jni)->DeleteWeakGlobalRef(jni, entries[i].reference);
    if (entries)
        munmap(entries, capacity * sizeof *entries);
}

static bool grow(void)
{
    size_t size = table.capacity * sizeof *table.entries;
    size_t new_size = size ? 2 * size : FIRST_CAPACITY * sizeof *table.entries;
    void *entries =
        size ? mremap(table.entries, size, new_size, MREMAP_MAYMOVE)
             : mmap(NULL, new_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (entries == MAP_FAILED)
        return false;
    table.entries = entries;
    table.capacity = new_size / sizeof *table.entries;
    return true;
}

static bool add(JNIEnv *jni, jobject object, struct followed entry)
{
    entry.reference = object ? (*jni)->NewWeakGlobalRef(jni, object) : NULL;
    if (!entry.reference) {
        (*jni)->ExceptionClear(jni);
        return false;
    }
    jweak spare = NULL;
    pthread_mutex_lock(&table.lock);
    bool is_open = table.is_open, fits = is_open && (table.objects < table.capacity || grow());
    if (!fits)
        spare = entry.reference;
    else if (table.objects < table.references)
        spare = table.entries[table.objects].reference;
    else
        table.references++;
    if (fits)
        table.entries[table.objects++] = entry;
    pthread_mutex_unlock(&table.lock);
    if (spare)
        (*jni)->DeleteWeakGlobalRef(jni, spare);
    return fits || !is_open;
}

void live_objects_follow(JNIEnv *jni, jobject object, uint64_t id, uint64_t weight)
{
    uint32_t now = epoch;
    if (!add(jni, object, (struct followed){.id = id, .weight = weight, .epoch = now})) {
        sampler_release_block(METRIC_ALLOC, id);
        agent_warn("there was no memory to follow some objects, so too little is shown as live");
    }
    if (atomic_exchange(&canary_epoch, now) == now)
        return;
    jobject canary = (*jni)->NewByteArray(jni, 0);
    if (!add(jni, canary, (struct followed){.epoch = now}))
        canary_epoch = 0;
    (*jni)->DeleteLocalRef(jni, canary);
}

/* JNI is closed during a pause. In HotSpot a weak reference is the tagged address of a word that
 * the collector clears, though ZGC may leave colour bits at its low end. */
static bool is_freed(jweak reference)
{
    enum { TAG_BITS = 7, COLOUR_BITS = 0xffff };
    const uintptr_t *word = (const uintptr_t *)((uintptr_t)reference & ~(uintptr_t)TAG_BITS);
    return __atomic_load_n(word, __ATOMIC_RELAXED) <= COLOUR_BITS;
}

static void release_freed(void)
{
    for (size_t i = table.objects; i-- > 0;) {
        struct followed entry = table.entries[i];
        if (!is_freed(entry.reference))
            continue;
        if (entry.id)
            sampler_release_block(METRIC_ALLOC, entry.id);
        else if (entry.epoch > table.collected_epoch)
            table.collected_epoch = entry.epoch;
        table.entries[i] = table.entries[--table.objects];
        table.entries[table.objects] = entry;
    }
}

static void count_survivors(void)
{
    for (size_t i = 0; i < table.objects; i++) {
        struct followed *entry = &table.entries[i];
        if (entry->id && !entry->has_survived && entry->epoch <= table.collected_epoch) {
            entry->has_survived = true;
            sampler_change_block(METRIC_ALLOC, entry->id, entry->weight);
        }
    }
}

void JNICALL on_collection_finish(jvmtiEnv *jvmti)
{
    (void)jvmti;
    epoch++;
    pthread_mutex_lock(&table.lock);
    release_freed();
    count_survivors();
    pthread_mutex_unlock(&table.lock);
}
