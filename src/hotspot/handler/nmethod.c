#include "hotspot/handler/nmethod.h"

#include "hotspot/handler/call_site.h"
#include "hotspot/handler/method.h"
#include "hotspot/handler/stream.h"

enum { C2_LEVEL = 4, MAX_RECORDS = 1 << 22 };

bool nmethod_is_deopt_handler(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
    return pc == blob_place(vm, blob, vm->layout->nmethod_deopt, blob->start) ||
           pc == blob_place(vm, blob, vm->layout->nmethod_deopt_handle, blob->start);
}

void nmethod_restore_pc(const struct vm *vm, const struct blob *blob, struct java_frame *frame)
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
static uint64_t find_record(const struct vm *vm, const struct blob *blob, uint64_t pc, bool *exact)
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

bool nmethod_describes(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
    bool exact;
    find_record(vm, blob, pc, &exact);
    return exact;
}

/* A native method's wrapper has level 0, and is as fast as it gets. */
static uint8_t tier_of(const struct vm *vm, const struct blob *blob)
{
    uint8_t level = (uint8_t)vm_field(vm, blob->start, vm->layout->nmethod_level);
    return level > 0 && level < C2_LEVEL ? SIGWALK_FRAME_BASELINE : SIGWALK_FRAME_OPTIMIZED;
}

static int emit_method(const struct vm *vm, uint64_t address, int32_t position,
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

/* Each scope names a method, a bytecode, and the earlier scope that it is inlined into. */
static int emit_scopes(const struct vm *vm, const struct blob *blob, const struct java_frame *frame,
                       uint64_t record, struct call_site *site)
{
    const struct vm_layout *layout = vm->layout;
    uint32_t scope = (uint32_t)vm_field(vm, record, layout->record_scope);
    if (!scope)
        return nmethod_emit_outer(vm, blob, frame);
    uint64_t scopes = blob_place(vm, blob, layout->nmethod_scopes, debug_origin(vm, blob));
    uint64_t methods = blob_place(vm, blob, layout->nmethod_metadata,
                                  blob_place(vm, blob, layout->nmethod_mutable, blob->start));
    struct sigwalk_frame found = unnamed(frame, SIGWALK_FRAME_INLINED);
    int result = SIGWALK_CONTINUE;
    while (scope && result == SIGWALK_CONTINUE) {
        struct vm_stream stream = {vm, .address = scopes + scope};
        uint32_t caller = vm_stream_number(&stream), index = vm_stream_number(&stream);
        int32_t position = (int32_t)(vm_stream_number(&stream) - 1);
        if (caller >= scope || index == 0)
            return SIGWALK_STOP_BAD_RUNTIME_CODE;
        if (!caller)
            found.kind = tier_of(vm, blob);
        result = emit_method(vm, vm_word(vm, slot_of(methods, index - 1)), position, &found);
        if (site)
            call_site_add(site, &found);
        scope = caller;
    }
    return result;
}

int nmethod_emit_call(const struct vm *vm, const struct blob *blob, const struct java_frame *frame)
{
    bool exact;
    uint64_t record = find_record(vm, blob, frame->pc, &exact);
    if (!exact)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    struct call_site site = {.frame_size = (uint32_t)blob->frame_size};
    int result = emit_scopes(vm, blob, frame, record, &site);
    if (result == SIGWALK_CONTINUE)
        call_site_save(vm, blob, frame->pc, &site);
    return result;
}

/* A record describes the instructions that end at or before it. */
int nmethod_emit_near(const struct vm *vm, const struct blob *blob, const struct java_frame *frame)
{
    bool exact;
    uint64_t record = find_record(vm, blob, frame->pc + (frame->arrival == INTERRUPTED), &exact);
    return emit_scopes(vm, blob, frame, record, NULL);
}
