#include "runtimes/hotspot/handler/stub_names.h"

#include <sigwalk/runtime.h>

#include <stdatomic.h>
#include <stddef.h>

/* A VM makes about 400, and one for each vtable or itable index that it calls through. */
enum { MAX_STUBS = 8192 };

static struct stub {
    uint64_t start;
    uint32_t size, name;
} stubs[MAX_STUBS];
static atomic_size_t stub_count; /* publishes the entries below it */

uint32_t stub_name(const char *text)
{
    return sigwalk_name_intern(&(struct sigwalk_name){sizeof(struct sigwalk_name), .method = text});
}

void stub_names_add(uint32_t name, uint64_t start, uint64_t size)
{
    size_t count = stub_count;
    for (size_t i = 0; i < count; i++) {
        if (stubs[i].start == start && stubs[i].size == size)
            return;
    }
    if (count < MAX_STUBS) {
        stubs[count] = (struct stub){start, (uint32_t)size, name};
        stub_count = count + 1;
    }
}

uint32_t stub_names_find(uint64_t pc)
{
    const struct stub *best = NULL;
    for (const struct stub *stub = stubs, *end = stubs + stub_count; stub < end; stub++) {
        if (pc - stub->start < stub->size && (!best || stub->size < best->size))
            best = stub;
    }
    return best ? best->name : 0;
}
