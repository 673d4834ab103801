#include "runtimes/hotspot/handler/nmethod.h"

#include "runtimes/hotspot/handler/call_site.h"
#include "runtimes/hotspot/handler/method.h"
#include "runtimes/hotspot/handler/scanner.h"

enum { C2_LEVEL = 4, MAX_RECORDS = 1 << 22 };

bool nmethod_is_deopt_handler(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
    struct field for_handles = vm->layout->nmethod_deopt_handle;
    return pc == blob_place(vm, blob, vm->layout->nmethod_deopt, blob->start) ||
           (for_handles.size && pc == blob_place(vm, blob, for_handles, blob->start));
}

HOT_IN_JAVA void nmethod_restore_pc(const struct vm *vm, const struct blob *blob,
                                    struct java_frame *frame)
{
    if (blob->kind != BLOB_METHOD || !nmethod_is_deopt_handler(vm, blob, frame->pc))
        return;
    uint64_t pc =
        vm_word(vm, frame->sp + vm_field(vm, blob->start, vm->layout->nmethod_original_pc));
    if (blob_holds(blob, pc)) {
        frame->pc = pc;
        frame->flags &= (uint8_t)~SIGWALK_FRAME_INTERRUPTED;
        frame->arrival = FROM_STUB;
    }
}

/* Where the offsets of records and scopes count from. */
static uint64_t debug_origin(const struct vm *vm, const struct blob *blob)
{
    struct field buffer = vm->layout->nmethod_immutable;
    return buffer.size ? vm_field(vm, blob->start, buffer) : blob->start;
}

/* The first record at or after `pc`, or 0. Sets `exact` if it is at `pc`. */
HOT_IN_JAVA static uint64_t find_record(const struct vm *vm, const struct blob *blob, uint64_t pc,
                                        bool *exact)
{
    const struct vm_layout *layout = vm->layout;
    uint64_t origin = debug_origin(vm, blob);
    uint64_t first = blob_place(vm, blob, layout->nmethod_records, origin);
    uint64_t end = blob_place(vm, blob, layout->nmethod_records_end, origin);
    int64_t offset = (int64_t)(pc - blob_place(vm, blob, layout->blob_code, blob->start));
    uint64_t low = 0, high = (end - first) / layout->record_size, found = 0;
    *exact = false;
    if (high > MAX_RECORDS)
        return 0;
    /* The search's first steps, all at once. */
    for (uint64_t eighth = 1; eighth < 8; eighth++)
        prefetch(first + high * eighth / 8 * layout->record_size);
    while (low < high) {
        uint64_t middle = (low + high) / 2, record = first + middle * layout->record_size;
        int32_t record_offset = (int32_t)vm_field(vm, record, layout->record_pc);
        if (record_offset < offset) {
            low = middle + 1;
        } else {
            high = middle;
            found = record;
            *exact = record_offset == offset;
        }
    }
    return found;
}

HOT_IN_JAVA bool nmethod_describes(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
    bool exact;
    find_record(vm, blob, pc, &exact);
    return exact;
}

/* A native method's wrapper has compilation level 0, and counts as optimised. */
static uint8_t tier_of(const struct vm *vm, const struct blob *blob)
{
    uint8_t level = (uint8_t)vm_field(vm, blob->start, vm->layout->nmethod_level);
    return level > 0 && level < C2_LEVEL ? SIGWALK_FRAME_BASELINE : SIGWALK_FRAME_OPTIMIZED;
}

HOT_IN_JAVA static int emit_method(const struct vm *vm, uint64_t address, int32_t position,
                                   struct sigwalk_frame *frame)
{
    struct method method;
    if (!method_read(vm, address, &method) || !method_describe(vm, &method, position, frame))
        return SIGWALK_STOP_BAD_METHOD;
    return emit(vm, frame);
}

int nmethod_emit_outer(const struct vm *vm, const struct blob *blob, const struct java_frame *frame)
{
    struct sigwalk_frame outer = unnamed(frame, tier_of(vm, blob));
    return emit_method(vm, vm_field(vm, blob->start, vm->layout->nmethod_method), -1, &outer);
}

/* Part of a chain of scopes, innermost first. */
enum { BATCH_SIZE = 12 };
struct scopes {
    uint32_t next; /* the offset of the next scope to read; 0 after the outermost */
    size_t count;
    uint64_t methods[BATCH_SIZE];
    int32_t positions[BATCH_SIZE];
};

/* Each scope gives the earlier one that it is inlined into, a method, and a bytecode. */
static bool read_scopes(const struct vm *vm, const struct blob *blob, struct scopes *scopes)
{
    const struct vm_layout *layout = vm->layout;
    uint64_t start = blob_place(vm, blob, layout->nmethod_scopes, debug_origin(vm, blob));
    uint64_t methods = blob_place(vm, blob, layout->nmethod_metadata,
                                  blob_place(vm, blob, layout->nmethod_mutable, blob->start));
    for (scopes->count = 0; scopes->next && scopes->count < BATCH_SIZE; scopes->count++) {
        struct vm_scanner scanner = {vm, .address = start + scopes->next};
        uint32_t caller = vm_scanner_number(&scanner), index = vm_scanner_number(&scanner);
        if (caller >= scopes->next || index == 0)
            return false;
        scopes->positions[scopes->count] = (int32_t)(vm_scanner_number(&scanner) - 1);
        scopes->methods[scopes->count] = vm_word(vm, slot_of(methods, index - 1));
        method_prefetch_start(vm, scopes->methods[scopes->count]);
        scopes->next = caller;
    }
    method_prefetch_rest(vm, scopes->methods, scopes->count);
    return true;
}

HOT_IN_JAVA static int emit_scopes(const struct vm *vm, const struct blob *blob,
                                   const struct java_frame *frame, uint64_t record,
                                   struct call_site *site)
{
    struct scopes scopes = {.next = (uint32_t)vm_field(vm, record, vm->layout->record_scope)};
    if (!scopes.next)
        return nmethod_emit_outer(vm, blob, frame);
    struct sigwalk_frame found = unnamed(frame, SIGWALK_FRAME_INLINED);
    while (scopes.next) {
        if (!read_scopes(vm, blob, &scopes))
            return SIGWALK_STOP_BAD_RUNTIME_CODE;
        for (size_t i = 0; i < scopes.count; i++) {
            if (!scopes.next && i + 1 == scopes.count)
                found.kind = tier_of(vm, blob);
            int result = emit_method(vm, scopes.methods[i], scopes.positions[i], &found);
            if (result != SIGWALK_CONTINUE)
                return result;
            if (site)
                call_site_add(site, &found);
        }
    }
    return SIGWALK_CONTINUE;
}

static int emit_and_save(const struct vm *vm, const struct blob *blob,
                         const struct java_frame *frame, uint64_t record)
{
    struct call_site site = {.frame_size = (uint32_t)blob->frame_size};
    int result = emit_scopes(vm, blob, frame, record, &site);
    if (result == SIGWALK_CONTINUE)
        call_site_save(vm, blob, frame, &site);
    return result;
}

HOT_IN_JAVA int nmethod_emit_call(const struct vm *vm, const struct blob *blob,
                                  const struct java_frame *frame)
{
    bool exact;
    uint64_t record = find_record(vm, blob, frame->pc, &exact);
    if (!exact)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    return emit_and_save(vm, blob, frame, record);
}

/* A record describes the instructions that end at or before it. */
HOT_IN_JAVA int nmethod_emit_near(const struct vm *vm, const struct blob *blob,
                                  const struct java_frame *frame, bool is_always_complete)
{
    bool exact, interrupted = frame->arrival == INTERRUPTED;
    uint64_t record = find_record(vm, blob, frame->pc + interrupted, &exact);
    return interrupted && is_always_complete ? emit_and_save(vm, blob, frame, record)
                                             : emit_scopes(vm, blob, frame, record, NULL);
}
