#include "hotspot/handler/prefetch.h"

#include "hotspot/handler/call_site.h"
#include "hotspot/handler/method.h"

/* More would push the first of them out of the nearest cache. */
enum { MAX_FRAMES = 48 };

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
        pc = cpu_java_return_address(at_fp[1]);
    }
    method_prefetch_rest(vm, methods, method_count);
    return sp;
}
