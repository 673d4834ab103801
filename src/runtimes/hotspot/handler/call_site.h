/* A cache of what compiled methods say about the pcs at which their frames are complete: return
 * addresses, and interrupted instructions. Most frames of a warm program are left through it. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_CALL_SITE_H
#define RUNTIMES_HOTSPOT_HANDLER_CALL_SITE_H

#include "runtimes/hotspot/handler/frame.h"

enum { MAX_CACHED_SCOPES = 28 };

struct call_site {
    uint32_t frame_size;
    uint32_t count; /* may pass MAX_CACHED_SCOPES; such a site is not saved */
    uint8_t tier;
    uint64_t scopes[MAX_CACHED_SCOPES]; /* name, line and position, innermost first */
};

void call_site_add(struct call_site *site, const struct sigwalk_frame *frame);
void call_site_save(const struct vm *vm, const struct blob *blob, const struct java_frame *frame,
                    const struct call_site *site);

/* Prefetch what call_site_find() will read. The second waits for the first, is for return
 * addresses, and gives the likely size of the frame, or 0. */
void call_site_prefetch_entry(const struct vm *vm, uint64_t pc, bool interrupted);
uint32_t call_site_prefetch_code(const struct vm *vm, uint64_t pc);

/* False unless the compiled method that it was saved from is still there. */
bool call_site_find(const struct vm *vm, uint64_t pc, bool interrupted, struct call_site *site);

int call_site_emit(const struct vm *vm, const struct call_site *site,
                   const struct java_frame *frame);

#endif
