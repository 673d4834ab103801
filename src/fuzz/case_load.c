#include "fuzz/case_load.h"

#include "cpu.h"
#include "fuzz/tally.h"
#include "walk/walker.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DAMAGED "it is damaged, or was saved by another version of sigwalk"

union body {
    struct trial trial;
    struct image_page page;
    uint64_t header;
    struct vm_layout layout;
};

/* Never replaces one of this process's own mappings. Pages come in rising order within a module. */
static bool map_page(const struct image_page *page)
{
    static uint64_t last;
    uint64_t size = (uint64_t)getpagesize(), start = page->address - page->address % size;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (!start || (start != last && mmap((void *)start, size, PROT_READ | PROT_WRITE, flags, -1,
                                         0) != (void *)start))
        return false;
    last = start;
    memcpy((void *)page->address, page->bytes, sizeof page->bytes);
    return true;
}

static bool is_valid(const struct case_head *head, const union body *body)
{
    const struct trial *trial = &body->trial;
    switch (head->kind) {
    case CASE_TRIAL:
        return head->size == sizeof *trial && trial->registers.size == sizeof trial->registers &&
               trial->registers.known >> CPU_SP & 1 && trial->capacity - 1 < TRIAL_MAX_FRAMES;
    case CASE_IMAGE_PAGE:
    case CASE_MODULE_PAGE:
        return head->size == sizeof body->page && body->page.address % IMAGE_PAGE_SIZE == 0;
    case CASE_MODULE:
        return head->size == sizeof body->header;
    case CASE_HOTSPOT:
        return head->size >= offsetof(struct vm_layout, counters);
    default:
        return false;
    }
}

static const char *load_records(FILE *file, bool alone, struct mutator *mutator,
                                struct vm_layout *layout)
{
    struct case_head head;
    union body body;
    while (fread(&head, sizeof head, 1, file) && head.size <= sizeof body &&
           fread(&body, 1, head.size, file) == head.size && is_valid(&head, &body)) {
        if (head.kind == CASE_TRIAL) {
            mutator->trial = body.trial;
            return NULL;
        }
        if (head.kind == CASE_IMAGE_PAGE && !image_add(&mutator->image, &body.page))
            break;
        if (alone && head.kind == CASE_MODULE_PAGE && !map_page(&body.page))
            return ADDRESS_IN_USE;
        if (alone && head.kind == CASE_MODULE)
            walk_add_module("saved module", body.header);
        if (head.kind == CASE_HOTSPOT) {
            *layout = (struct vm_layout){0};
            memcpy(layout, &body.layout, head.size);
        }
    }
    return DAMAGED;
}

const char *case_load(const char *path, bool alone, struct mutator *mutator,
                      struct vm_layout *layout)
{
    char magic[sizeof CASE_MAGIC];
    layout->version = 0;
    image_clear(&mutator->image, false);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return strerror(errno);
    const char *problem = "it is not a case that sigwalk fuzz saved";
    if (fread(magic, sizeof magic, 1, file) && memcmp(magic, CASE_MAGIC, sizeof magic) == 0)
        problem = load_records(file, alone, mutator, layout);
    fclose(file);
    /* A live walk reads the process, so the image goes there too. A module's pages already have. */
    for (size_t i = 0; !problem && alone && mutator->trial.live && i < mutator->image.count; i++)
        map_page(&mutator->image.pages[i]);
    return problem;
}
