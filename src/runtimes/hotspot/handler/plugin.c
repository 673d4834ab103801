#include "runtimes/hotspot/handler/plugin.h"

#include "runtimes/hotspot/handler/anchor.h"
#include "runtimes/hotspot/handler/call_site.h"
#include "runtimes/hotspot/handler/prefetch.h"
#include "runtimes/hotspot/handler/unloading.h"

_Static_assert(sizeof(struct walk_state) <= SIGWALK_RUNTIME_STATE_SIZE, "the state must fit");

HOT_DATA struct caches *hotspot_caches;

HOT_IN_WALK static struct vm view_of(const struct vm_layout *layout, struct sigwalk_walk *walk)
{
    struct vm vm = {layout, walk, sigwalk_walk_state(walk),
                    sigwalk_walk_is_live(walk) ? hotspot_caches : NULL};
    if (!vm.state->has_code) {
        if (vm.caches)
            PREFETCH_SECTION(sigwalk_java);
        code_map_load(&vm);
        vm.state->has_code = true;
    }
    return vm;
}

HOT_IN_WALK bool hotspot_claims(void *layout, struct sigwalk_walk *walk, uint64_t pc)
{
    struct vm vm = view_of(layout, walk);
    return in_code_cache(&vm, pc);
}

static int step(const struct vm *vm, struct java_frame *frame)
{
    if (frame->pc == vm->state->code.call_stub_return)
        return step_entry(vm, frame);
    struct call_site site;
    if (!in_interpreter(vm, frame->pc) &&
        call_site_find(vm, frame->pc, frame->arrival == INTERRUPTED, &site)) {
        int result = call_site_emit(vm, &site, frame);
        return result == SIGWALK_CONTINUE
                   ? leave_frame(vm, frame, frame->sp + site.frame_size, FROM_JAVA)
                   : result;
    }
    struct blob blob;
    if (!blob_find(vm, frame->pc, &blob))
        return SIGWALK_STOP_BAD_RUNTIME_CODE;
    switch (blob.kind) {
    case BLOB_INTERPRETER:
        return step_interpreted(vm, &blob, frame);
    case BLOB_METHOD:
    case BLOB_NATIVE_METHOD:
        return step_compiled(vm, &blob, frame);
    case BLOB_DEOPTIMIZER:
        return step_deoptimizer(vm, &blob, frame);
    case BLOB_CONTINUATION:
        return step_continuation_stub(vm, &blob, frame);
    default:
        return step_stub(vm, &blob, frame);
    }
}

static void start_at(const struct vm *vm, const struct sigwalk_cursor *cursor,
                     struct java_frame *frame)
{
    bool interrupted = cursor->flags & SIGWALK_FRAME_INTERRUPTED;
    move_to(frame, cursor->pc, cursor->sp, cursor->fp, interrupted ? INTERRUPTED : FROM_NATIVE);
    frame->flags = (uint8_t)cursor->flags;
    for (unsigned number = 0; interrupted && number < SIGWALK_REGISTER_COUNT; number++) {
        if (sigwalk_read_register(vm->walk, number, &frame->others.value[number]))
            frame->others.known |= 1ULL << number;
    }
}

/* One step takes a whole run of Java frames, up to the C code that called them. */
HOT_IN_JAVA int hotspot_step(void *layout, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    struct vm vm = view_of(layout, walk);
    struct java_frame frame;
    start_at(&vm, cursor, &frame);
    if (vm.caches) {
        call_site_prefetch_entry(&vm, frame.pc, frame.arrival == INTERRUPTED);
        code_prefetch(&vm, frame.pc);
        unloading_prefetch(&vm);
        prefetch_entries(&vm, frame.sp);
    }
    uint64_t prefetched = vm.caches ? 0 : UINT64_MAX;
    vm.state->frame_count = 0;
    do {
        if (frame.sp > prefetched && frame.arrival != INTERRUPTED)
            prefetched = prefetch_frames(&vm, &frame);
        uint64_t pc = frame.pc, sp = frame.sp;
        if (vm.state->frame_count++ == 0)
            vm.state->top_pc = pc;
        int result = step(&vm, &frame);
        if (!vm_spend(&vm, 1))
            return SIGWALK_STOP_WORK_LIMIT;
        if (result != SIGWALK_CONTINUE)
            return result;
        if (frame.sp < sp || (frame.sp == sp && frame.pc == pc))
            return SIGWALK_STOP_NO_PROGRESS;
    } while (in_code_cache(&vm, frame.pc));
    /* C calls methods only through stubs. */
    if (frame.arrival == FROM_JAVA)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    *cursor = (struct sigwalk_cursor){cursor->size, frame.pc, frame.sp, frame.fp, 0, 0};
    return SIGWALK_CONTINUE;
}

int hotspot_anchor(void *layout, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    struct vm vm = view_of(layout, walk);
    struct anchor anchor;
    int result = anchor_copy(&vm, cursor->sp, &anchor);
    /* For a thread that is not Java's, the native walk's own reason says more. */
    if (result == SIGWALK_STOP_NO_RUNTIME_THREAD && !vm.state->left_java)
        return SIGWALK_STOP_NO_ANCHOR;
    if (result == SIGWALK_CONTINUE)
        *cursor = (struct sigwalk_cursor){cursor->size, anchor.pc, anchor.sp,
                                          anchor.fp,    0,         SIGWALK_FRAME_GUESSED};
    return result;
}
