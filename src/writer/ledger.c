#include "writer/ledger.h"

#include "os/handler/hash.h"
#include "os/handler/kernel.h"
#include "os/system.h"

#include <string.h>
#include <sys/mman.h>

enum { LEAST_SIZE = 1 << 20, MOST_HELD = 1 << 30, BYTES_PER_CHAIN = 512 };

/* An event's frames and labels follow it. Its id becomes 0 when the block ends. */
struct entry {
    uint32_t next, size;
    struct event event;
};

/* Entries are only added. When the pages are full, those still held move to new ones. */
struct ledger_pages {
    size_t size, used, held;
    uint32_t chains[]; /* the offsets of entries, which follow these */
};

static struct entry *entry_at(struct ledger_pages *pages, size_t offset)
{
    return (struct entry *)((char *)pages + offset);
}

static size_t first_offset(const struct ledger_pages *pages)
{
    return sizeof *pages + (pages->size / BYTES_PER_CHAIN + 1) / 2 * sizeof(uint64_t);
}

static uint32_t *chain_of(struct ledger_pages *pages, const struct event *event)
{
    return &pages->chains[(hash_step(event->metric, event->id) >> 32) %
                          (pages->size / BYTES_PER_CHAIN)];
}

static size_t event_size(const struct event *event)
{
    return sizeof *event + event->frame_count * sizeof(struct sigwalk_frame) +
           event->label_count * sizeof(struct label);
}

static size_t entry_size(const struct event *event)
{
    return (offsetof(struct entry, event) + event_size(event) + 7) & ~(size_t)7;
}

static void append(struct event *event, void *data)
{
    struct ledger_pages *pages = data;
    struct entry *entry = entry_at(pages, pages->used);
    memcpy(&entry->event, event, event_size(event));
    entry->size = (uint32_t)entry_size(event);
    entry->next = *chain_of(pages, event);
    *chain_of(pages, event) = (uint32_t)pages->used;
    pages->used += entry->size;
    pages->held += entry->size;
}

void ledger_visit(struct ledger *ledger, void (*visit)(struct event *event, void *data), void *data)
{
    struct ledger_pages *pages = ledger->pages;
    for (size_t at = pages ? first_offset(pages) : 0; pages && at < pages->used;
         at += entry_at(pages, at)->size)
        if (entry_at(pages, at)->event.id)
            visit(&entry_at(pages, at)->event, data);
}

/* The old ones are forgotten first, or the child of a fork just now would unmap them again. */
static void replace_pages(struct ledger *ledger, struct ledger_pages *next)
{
    struct ledger_pages *old = ledger->pages;
    ledger->pages = next;
    if (old)
        munmap(old, old->size);
}

static bool make_room(struct ledger *ledger, size_t wanted)
{
    struct ledger_pages *old = ledger->pages;
    if (old && old->used + wanted <= old->size)
        return true;
    size_t held = (old ? old->held : 0) + wanted, size = most_of(2 * held, LEAST_SIZE);
    struct ledger_pages *next = held <= MOST_HELD ? map_memory(size) : NULL;
    if (!next)
        return false;
    next->size = size;
    next->used = first_offset(next);
    ledger_visit(ledger, append, next);
    replace_pages(ledger, next);
    return true;
}

static void change(struct ledger_pages *pages, const struct event *event, uint64_t weight)
{
    for (uint32_t *link = chain_of(pages, event); *link; link = &entry_at(pages, *link)->next) {
        struct entry *entry = entry_at(pages, *link);
        if (entry->event.id != event->id || entry->event.metric != event->metric)
            continue;
        entry->event.weight = weight;
        entry->event.is_tentative = false;
        if (weight == 0) {
            *link = entry->next;
            entry->event.id = 0;
            pages->held -= entry->size;
        }
        return;
    }
}

void ledger_apply(struct ledger *ledger, const struct event *event)
{
    bool is_change = event->kind == EVENT_BLOCK_CHANGE;
    if (ledger->pages)
        change(ledger->pages, event, is_change ? event->weight : 0);
    if (is_change)
        return;
    if (make_room(ledger, entry_size(event)))
        append((struct event *)event, ledger->pages);
    else
        ledger->is_incomplete = true;
}

void ledger_clear(struct ledger *ledger)
{
    replace_pages(ledger, NULL);
    ledger->is_incomplete = false;
}
