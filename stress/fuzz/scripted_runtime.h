/* A plug-in for the walk fuzzer, which does what the words on the stack tell it to. It watches one
 * part of each module's code and claims another. */
#ifndef SCRIPTED_RUNTIME_H
#define SCRIPTED_RUNTIME_H

#include <sigwalk/runtime.h>

enum { SCRIPTED_CODE_SIZE = 4096 }; /* the lowest addresses stand for generated code */

/* Set when the plug-in has been told to give back something that the walker may refuse. */
static bool script_misbehaved;

static int run_script(struct sigwalk_walk *walk, uint64_t address)
{
    struct {
        uint8_t action, kind, flags;
        int8_t result;
        uint32_t id;
    } script;
    struct sigwalk_range range;
    if (!sigwalk_read(walk, address, &script, sizeof script))
        return SIGWALK_STOP_UNREADABLE;
    struct sigwalk_frame frame = {.kind = SIGWALK_FRAME_INTERPRETED};
    switch (script.action) {
    case 1:
        script_misbehaved = true;
        frame =
            (struct sigwalk_frame){.name = script.id, .kind = script.kind, .flags = script.flags};
        frame.kind += frame.kind == SIGWALK_FRAME_INLINED; /* which would need a method after it */
        break;
    case 2:
        script_misbehaved = true;
        return script.result;
    case 3:
        sigwalk_find_symbol(walk, script.id, (const char[]){(char)script.kind, 0}, &range);
        break;
    case 4:
        sigwalk_find_section(walk, script.id, ".text", &range);
        break;
    case 5:
        *(uint64_t *)sigwalk_walk_state(walk) += sigwalk_walk_thread_pointer(walk);
        break;
    default:
        break;
    }
    return sigwalk_emit(walk, &frame, sizeof frame) ? SIGWALK_CONTINUE : SIGWALK_STOP_DEPTH_LIMIT;
}

static bool scripted_claims(void *data, struct sigwalk_walk *walk, uint64_t pc)
{
    (void)data, (void)walk;
    return pc - 1 < SCRIPTED_CODE_SIZE;
}

static int scripted_step(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    uint64_t caller[3], sp = cursor->sp;
    (void)data;
    if (!sigwalk_read(walk, sp + 8, caller, sizeof caller))
        return SIGWALK_STOP_UNREADABLE;
    cursor->pc = caller[0];
    cursor->flags = (uint32_t)caller[1];
    cursor->sp = cursor->flags & SIGWALK_CURSOR_NEW_STACK ? caller[2] : sp + 32;
    return run_script(walk, sp);
}

static bool scripted_inspect(void *data, struct sigwalk_walk *walk, uint32_t module)
{
    struct sigwalk_range text;
    (void)data;
    if (sigwalk_find_section(walk, module, ".text", &text)) {
        uint64_t part = (text.end - text.start) / 16;
        sigwalk_watch_code(walk, (struct sigwalk_range){text.start, text.start + 4 * part});
        sigwalk_claim_code(walk, (struct sigwalk_range){text.end - part, text.end});
    }
    return true;
}

static int scripted_after_native(void *data, struct sigwalk_walk *walk,
                                 const struct sigwalk_native_frame *native)
{
    (void)data;
    return native->stack_high ? run_script(walk, native->stack_low) : SIGWALK_CONTINUE;
}

static const struct sigwalk_runtime scripted_runtime = {.size = sizeof scripted_runtime,
                                                        .name = "scripted",
                                                        .claims = scripted_claims,
                                                        .step = scripted_step,
                                                        .inspect = scripted_inspect,
                                                        .after_native = scripted_after_native};

#endif
