/* Teaches sigwalk the VM's frames. What the VM changes as it runs is read through the walk. */
#include "vm.h"

#include <sigwalk/runtime.h>

enum { MAX_NATIVE_STACK = 8 << 20 };

static uint32_t names[MAX_METHODS];

static bool claims(void *data, struct sigwalk_walk *walk, uint64_t pc)
{
    const struct vm *vm = data;
    (void)walk;
    return pc - (uintptr_t)vm->code < (uint64_t)vm->method_count * METHOD_SIZE;
}

static int32_t bytecode_index(struct sigwalk_walk *walk, const struct method *method,
                              const struct sigwalk_cursor *cursor, uint64_t offset)
{
    uint64_t index = (offset - BODY_AT) / OP_SIZE;
    if (offset < BODY_AT || offset >= RETURN_AT ||
        (!method->is_compiled && !sigwalk_read_word(walk, cursor->fp - 8, &index)))
        return -1;
    return index < MAX_OPS ? (int32_t)index : -1;
}

static int step(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    const struct vm *vm = data;
    uint64_t index = (cursor->pc - (uintptr_t)vm->code) / METHOD_SIZE;
    uint64_t offset = (cursor->pc - (uintptr_t)vm->code) % METHOD_SIZE;
    const struct method *method = &vm->methods[index];
    struct sigwalk_frame frame = {.pc = cursor->pc,
                                  .name = names[index],
                                  .position = bytecode_index(walk, method, cursor, offset),
                                  .kind = method->is_compiled ? SIGWALK_FRAME_BASELINE
                                                              : SIGWALK_FRAME_INTERPRETED,
                                  .flags = (uint8_t)cursor->flags};
    if (!sigwalk_emit(walk, &frame, sizeof frame))
        return SIGWALK_STOP_DEPTH_LIMIT;

    /* A signal may find the frame half built or already gone, with the caller's fp still there. */
    bool is_built = offset >= FP_SET_AT && offset != RETURN_AT;
    uint64_t slot = is_built ? cursor->fp + 8 : cursor->sp + (offset == FP_PUSHED_AT ? 8 : 0);
    if (!sigwalk_read_word(walk, slot, &cursor->pc) ||
        (is_built && !sigwalk_read_word(walk, cursor->fp, &cursor->fp)))
        return SIGWALK_STOP_UNREADABLE;
    cursor->sp = slot + 8;
    cursor->flags = 0;
    return SIGWALK_CONTINUE;
}

static int anchor(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    const struct vm *vm = data;
    struct anchor copy;
    if (sigwalk_walk_thread(walk) != vm->tid ||
        !sigwalk_read(walk, (uintptr_t)&vm->anchor, &copy, sizeof copy) || !copy.fp)
        return SIGWALK_STOP_NO_ANCHOR;
    if (copy.fp % 16)
        return SIGWALK_STOP_ANCHOR_MISALIGNED;
    if (copy.fp - LOCALS_SIZE < cursor->sp)
        return SIGWALK_STOP_ANCHOR_BELOW_CURSOR;
    if (copy.fp - cursor->sp > MAX_NATIVE_STACK)
        return SIGWALK_STOP_ANCHOR_OFF_STACK;
    if (!claims(data, walk, copy.pc))
        return SIGWALK_STOP_ANCHOR_BAD_PC;
    /* The flags stay SIGWALK_FRAME_GUESSED: native frames in between may have been skipped. */
    cursor->pc = copy.pc;
    cursor->fp = copy.fp;
    cursor->sp = copy.fp - LOCALS_SIZE;
    return SIGWALK_CONTINUE;
}

int vm_register_plugin(struct vm *vm)
{
    for (unsigned i = 0; i < vm->method_count; i++)
        names[i] = sigwalk_name_intern(&(struct sigwalk_name){.size = sizeof(struct sigwalk_name),
                                                              .holder = "script",
                                                              .method = vm->methods[i].name});
    return sigwalk_runtime_register(&(struct sigwalk_runtime){sizeof(struct sigwalk_runtime),
                                                              "tiny", vm, claims, step, anchor});
}
