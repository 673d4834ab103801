#include "walk/modules/cfi_pages.h"

#include "os/handler/hash.h"
#include "os/handler/kernel.h"

enum { MAX_PAGES = 2048, PLACES = 4096, POPULATED_AT_ONCE = 16 };

/* A copy never changes once a place names it. */
static _Alignas(MEMORY_PAGE) uint8_t copies[MAX_PAGES][MEMORY_PAGE];
static _Atomic uint32_t copies_used;

/* A page's key, times MAX_PAGES, plus the index of its copy. Neighbouring pages have neighbouring
 * places, so that a search of a table reads few cache lines here. */
static _Atomic uint64_t places[PLACES];

static const uint8_t *make_copy(struct memory *memory, const struct module *module, uint64_t page,
                                _Atomic uint64_t *place, uint64_t key)
{
    uint32_t index = copies_used < MAX_PAGES ? copies_used++ : MAX_PAGES;
    if (index >= MAX_PAGES)
        return NULL;
    if (index % POPULATED_AT_ONCE == 0 && index)
        populate_memory(copies[index], POPULATED_AT_ONCE * sizeof *copies);
    /* Another file may have taken the module's place meanwhile. */
    if (!memory_read_process(memory, page, copies[index], MEMORY_PAGE) ||
        !module_is_present(memory, module)) {
        atomic_compare_exchange_strong(&copies_used, &(uint32_t){index + 1}, index);
        return NULL;
    }
    atomic_compare_exchange_strong(place, &(uint64_t){0}, key * MAX_PAGES + index);
    return copies[index];
}

HOT_IN_DECODE const uint8_t *cfi_page(struct memory *memory, const struct module *module,
                                      uint64_t page)
{
    enum { CHOICES = 4 };
    if (!memory->process && memory_is_guarded(memory)) /* such loads are quick enough */
        return NULL;
    uint64_t key = (page + module->key_offset) / MEMORY_PAGE + 1, position = key;
    for (int choice = 0; choice < CHOICES; choice++, position = hash_step(0, position)) {
        _Atomic uint64_t *place = &places[position % PLACES];
        uint64_t found = atomic_load_explicit(place, memory_order_acquire);
        if (found / MAX_PAGES == key)
            return copies[found % MAX_PAGES];
        if (!found)
            return make_copy(memory, module, page, place, key);
    }
    return NULL;
}
