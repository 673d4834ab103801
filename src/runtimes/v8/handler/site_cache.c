/* An entry is never removed. Its key is a hash of what was just read from the live frame, so one
 * whose function or code has died is not asked for again. */
#include "os/handler/hash.h"
#include "runtimes/v8/handler/heap.h"
#include "runtimes/v8/handler/site.h"

#include <string.h>

enum { CACHED_SCOPES = 13 };

_Static_assert(offsetof(struct v8_site, scopes[CACHED_SCOPES]) == SIGWALK_CACHED_SIZE,
               "an entry holds the start of a site");

bool v8_cache_load(const struct v8_view *view, uint64_t key, struct v8_site *site)
{
    return key && sigwalk_cache_load(view->walk, key, site);
}

void v8_cache_store(const struct v8_view *view, uint64_t key, const struct v8_site *site)
{
    if (key && site->count <= CACHED_SCOPES)
        sigwalk_cache_store(view->walk, key, site);
}

uint64_t v8_identity(const struct shared_tail *tail, uint64_t script_id)
{
    return hash_step(hash_step(hash_step(0, tail->script), script_id), tail->literal_id);
}

/* Copies `size` bytes from each address, once for equal ones. An address that is 0 or cannot be
 * read gives zeros. */
static void gather(struct v8_view *view, const uint64_t *addresses, size_t count, size_t size,
                   void *output)
{
    enum { LARGEST = 32 };
    struct sigwalk_range ranges[MAX_FRAME_BATCH];
    uint8_t places[MAX_FRAME_BATCH], copies[MAX_FRAME_BATCH * LARGEST];
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        size_t place = 0;
        while (place < distinct && ranges[place].start != addresses[i])
            place++;
        if (place == distinct && addresses[i])
            ranges[distinct++] = (struct sigwalk_range){addresses[i], addresses[i] + size};
        places[i] = (uint8_t)place;
    }
    for (size_t done = 0; done < distinct; done++) {
        done +=
            sigwalk_read_ranges(view->walk, ranges + done, distinct - done, copies + done * size);
        if (done < distinct)
            memset(copies + done * size, 0, size);
    }
    memset(output, 0, count * size);
    for (size_t i = 0; i < count; i++)
        if (addresses[i])
            memcpy((uint8_t *)output + i * size, copies + places[i] * size, size);
}

static uint64_t field_address(uint64_t value, uint64_t offset)
{
    return is_pointer(value) ? untagged(value) + offset : 0;
}

/* An object that has moved keeps its fields in the old place, for as long as anything points there.
 * Code is told from older code at its address by the instructions before the pc. */
void v8_keys_fetch(struct v8_view *view, struct v8_frame *frames, size_t count, uint64_t *keys)
{
    uint64_t addresses[MAX_FRAME_BATCH] = {0}, words[MAX_FRAME_BATCH], code[MAX_FRAME_BATCH][4];
    struct shared_tail tails[MAX_FRAME_BATCH];
    for (size_t i = 0; i < count; i++)
        addresses[i] = field_address(frames[i].function, view->layout->function_shared);
    gather(view, addresses, count, sizeof *words, words);
    for (size_t i = 0; i < count; i++) {
        frames[i].shared = words[i];
        addresses[i] = field_address(words[i], view->layout->shared_script);
    }
    gather(view, addresses, count, sizeof *tails, tails);
    for (size_t i = 0; i < count; i++)
        addresses[i] = field_address(tails[i].script, SCRIPT_ID);
    gather(view, addresses, count, sizeof *words, words);
    for (size_t i = 0; i < count; i++) {
        keys[i] = addresses[i] ? hash_step(v8_identity(&tails[i], words[i]), frames[i].type) : 0;
        addresses[i] =
            keys[i] && frames[i].type == FRAME_GENERATED ? frames[i].pc - sizeof *code : 0;
    }
    gather(view, addresses, count, sizeof *code, code);
    for (size_t i = 0; i < count; i++) {
        if (keys[i] && frames[i].type == FRAME_INTERPRETED)
            keys[i] = hash_step(keys[i], (uint64_t)frames[i].bytecode_offset);
        if (!addresses[i])
            continue;
        keys[i] = hash_step(keys[i], frames[i].pc);
        keys[i] = hash_step(keys[i], 2U * is_interrupted(&frames[i]) + frames[i].is_deoptimizing);
        for (size_t word = 0; word < sizeof *code / sizeof **code; word++)
            keys[i] = hash_step(keys[i], code[i][word]);
    }
}
