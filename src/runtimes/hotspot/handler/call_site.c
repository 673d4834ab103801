#include "runtimes/hotspot/handler/call_site.h"

/* Each pc has room for all its entries in a row. */
static struct site_entry *first_entry(const struct vm *vm, uint64_t pc, bool interrupted)
{
    enum { SPARE = MAX_CACHED_SCOPES / SCOPES_PER_ENTRY };
    return interrupted ? &vm->caches->leaves[index_for(pc, LEAF_COUNT - SPARE)]
                       : &vm->caches->calls[index_for(pc, CALL_COUNT - SPARE)];
}

HOT_IN_JAVA void call_site_add(struct call_site *site, const struct sigwalk_frame *frame)
{
    if (site->count < MAX_CACHED_SCOPES)
        site->scopes[site->count] = frame->name | (uint64_t)(uint16_t)frame->line << 32 |
                                    (uint64_t)(frame->position + 1) << 48;
    site->count++;
    site->tier = frame->kind;
}

HOT_IN_JAVA int call_site_emit(const struct vm *vm, const struct call_site *site,
                               const struct java_frame *frame)
{
    struct sigwalk_frame found = unnamed(frame, SIGWALK_FRAME_INLINED);
    for (unsigned i = 0; i < site->count; i++) {
        found.name = (uint32_t)site->scopes[i];
        found.line = (uint16_t)(site->scopes[i] >> 32);
        found.position = (int32_t)(site->scopes[i] >> 48) - 1;
        if (i + 1 == site->count)
            found.kind = site->tier;
        if (emit(vm, &found) != SIGWALK_CONTINUE)
            return SIGWALK_STOP_DEPTH_LIMIT;
    }
    return SIGWALK_CONTINUE;
}

HOT_IN_JAVA void call_site_save(const struct vm *vm, const struct blob *blob,
                                const struct java_frame *frame, const struct call_site *site)
{
    if (!vm->caches || site->count > MAX_CACHED_SCOPES || !vm_spend(vm, 0))
        return;
    uint32_t compile_id = (uint32_t)vm_field(vm, blob->start, vm->layout->nmethod_id);
    uint64_t pc = frame->pc;
    struct site_entry *entry = first_entry(vm, pc, frame->arrival == INTERRUPTED);
    for (uint16_t first = 0; first < site->count; first += SCOPES_PER_ENTRY, entry++) {
        uint32_t version = GET(entry->version);
        if (version % 2 || !atomic_compare_exchange_strong(&entry->version, &version, version + 1))
            return;
        atomic_thread_fence(memory_order_release);
        SET(entry->compile_id, compile_id);
        SET(entry->pc, pc);
        SET(entry->blob_offset, (uint32_t)(pc - blob->start));
        SET(entry->frame_size, site->frame_size);
        SET(entry->count, (uint16_t)site->count);
        SET(entry->first, first);
        SET(entry->tier, site->tier);
        for (unsigned i = 0; i < SCOPES_PER_ENTRY; i++)
            SET(entry->scopes[i], site->scopes[first + i]);
        atomic_store_explicit(&entry->version, version + 2, memory_order_release);
    }
}

HOT_IN_JAVA void call_site_prefetch_entry(const struct vm *vm, uint64_t pc, bool interrupted)
{
    prefetch((uint64_t)first_entry(vm, pc, interrupted));
}

HOT_IN_JAVA uint32_t call_site_prefetch_code(const struct vm *vm, uint64_t pc)
{
    const struct site_entry *entry = first_entry(vm, pc, false);
    if (GET(entry->pc) != pc)
        return 0;
    uint64_t blob = pc - GET(entry->blob_offset);
    prefetch(blob + vm->layout->nmethod_id.offset);
    prefetch(blob - WORD);
    prefetch((uint64_t)(entry + (GET(entry->count) > SCOPES_PER_ENTRY)));
    return GET(entry->frame_size);
}

static bool is_still_there(const struct vm *vm, uint64_t blob, uint32_t compile_id)
{
    struct walk_state *state = vm->state;
    if (blob == state->checked_blob && compile_id == state->checked_id)
        return true;
    if (vm_field(vm, blob, vm->layout->nmethod_id) != compile_id || !blob_in_use(vm, blob))
        return false;
    state->checked_blob = blob;
    state->checked_id = compile_id;
    return true;
}

HOT_IN_JAVA bool call_site_find(const struct vm *vm, uint64_t pc, bool interrupted,
                                struct call_site *site)
{
    uint32_t compile_id = 0;
    uint64_t blob = 0;
    if (!vm->caches)
        return false;
    site->count = 1;
    struct site_entry *entry = first_entry(vm, pc, interrupted);
    for (unsigned first = 0; first < site->count; first += SCOPES_PER_ENTRY, entry++) {
        uint32_t version = atomic_load_explicit(&entry->version, memory_order_acquire);
        if (GET(entry->pc) != pc || GET(entry->first) != first ||
            (first && GET(entry->compile_id) != compile_id))
            return false;
        compile_id = GET(entry->compile_id);
        blob = pc - GET(entry->blob_offset);
        site->frame_size = GET(entry->frame_size);
        site->count = GET(entry->count);
        site->tier = GET(entry->tier);
        for (unsigned i = 0; i < SCOPES_PER_ENTRY; i++)
            site->scopes[first + i] = GET(entry->scopes[i]);
        atomic_thread_fence(memory_order_acquire);
        if (version % 2 || GET(entry->version) != version)
            return false;
    }
    return is_still_there(vm, blob, compile_id);
}
