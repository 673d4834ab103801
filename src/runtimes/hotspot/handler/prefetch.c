#include "runtimes/hotspot/handler/prefetch.h"

#include "runtimes/hotspot/handler/call_site.h"
#include "runtimes/hotspot/handler/method.h"

/* More would push the first of them out of the nearest cache. */
enum { MAX_FRAMES = 48 };

/* What lies where a compiled frame, being aligned, has its return address. */
struct frame_top {
    uint64_t fp, pc;
};

/* Returns whether the run of Java frames ends here. No branch depends on a word of the stack. */
static bool prefetch_candidates(const struct vm *vm, struct frame_top *tops, size_t count)
{
    const struct code_map *code = &vm->state->code;
    size_t found = 0;
    bool is_last = false;
    for (size_t i = 0; i < count; i++) {
        uint64_t pc = cpu_strip_return_address(tops[i].pc);
        is_last |= (pc == code->call_stub_return) | (tops[i].fp == code->call_stub_return);
        tops[found].pc = pc;
        found += (size_t)in_code_cache(vm, pc) & !in_interpreter(vm, pc);
    }
    for (size_t i = 0; i < found; i++)
        call_site_prefetch_entry(vm, tops[i].pc, false);
    return is_last;
}

HOT_IN_JAVA __attribute__((noinline)) void prefetch_entries(const struct vm *vm, uint64_t sp)
{
    enum { REACH = 8192 };
    struct frame_top tops[64];
    uint64_t start = sp - sp % sizeof *tops;
    for (uint64_t at = start, size; at - start < REACH; at += size) {
        size = sizeof tops - at % sizeof tops;
        if (!sigwalk_read(vm->walk, at, tops, size) ||
            prefetch_candidates(vm, tops, size / sizeof *tops))
            return;
    }
}

HOT_IN_JAVA uint64_t prefetch_frames(const struct vm *vm, const struct java_frame *first)
{
    uint64_t methods[MAX_FRAMES], pc = first->pc, sp = first->sp, fp = first->fp;
    size_t method_count = 0;
    for (unsigned count = 0; count < MAX_FRAMES && in_code_cache(vm, pc); count++) {
        uint64_t words[FRAME_TOP_SLOT - METHOD_SLOT], *const at_fp = words - METHOD_SLOT;
        if (in_interpreter(vm, pc)) {
            if (fp < sp || !sigwalk_read(vm->walk, slot_of(fp, METHOD_SLOT), words, sizeof words))
                break;
            method_prefetch_start(vm, methods[method_count++] = at_fp[METHOD_SLOT]);
            sp = at_fp[SENDER_SP_SLOT];
        } else {
            uint32_t size = call_site_prefetch_code(vm, pc);
            if (!size || !sigwalk_read(vm->walk, sp + size - 2 * WORD, at_fp, 2 * WORD))
                break;
            sp += size;
        }
        fp = at_fp[0];
        pc = cpu_strip_return_address(at_fp[1]);
    }
    method_prefetch_rest(vm, methods, method_count);
    return sp;
}
