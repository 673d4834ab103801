/* A function that switches stacks can be interrupted before the switch or after it, so each is
 * judged by the stack that its sp is on. */
#include "runtimes/go/handler/frame.h"

#include "cpu.h"

enum { WORD = 8 };

struct go_thread *go_thread_of(const struct go_view *view, struct go_state *state)
{
    if (!state->sought_thread)
        state->has_thread = go_thread_read(view, state->g, &state->thread);
    state->sought_thread = true;
    return state->has_thread ? &state->thread : NULL;
}

static int move_to(struct sigwalk_cursor *cursor, uint64_t pc, uint64_t sp, uint64_t fp,
                   uint64_t link)
{
    *cursor = (struct sigwalk_cursor){cursor->size, pc, sp, fp, link, 0};
    return pc ? SIGWALK_CONTINUE : SIGWALK_STOP_BAD_RUNTIME_FRAME;
}

/* The return address is pushed above the frame, or else saved at the bottom of it. The caller's fp
 * lies just below the return address, and matters only to C. */
static int leave_by_size(const struct go_view *view, const struct go_site *site,
                         struct sigwalk_cursor *cursor)
{
    uint64_t top = cursor->sp + site->frame_size + (CPU_HAS_LINK ? 0 : WORD);
    uint64_t slot = CPU_HAS_LINK && site->role != ROLE_FROM_C ? cursor->sp : top - WORD;
    bool is_interrupted = cursor->flags & SIGWALK_FRAME_INTERRUPTED;
    bool saved_fp = site->frame_size && (!is_interrupted || cursor->fp == slot - WORD);
    /* C's entry saves the link register late, and then loses it by calling Go. */
    const struct sigwalk_range *code = &view->program->code;
    bool links_to_c = is_interrupted && cursor->link - code->start >= code->end - code->start;
    bool in_link = CPU_HAS_LINK && (!site->frame_size || (site->role == ROLE_FROM_C && links_to_c));
    uint64_t pc = in_link ? cursor->link : go_word(view, slot);
    return move_to(cursor, cpu_strip_return_address(pc), top,
                   saved_fp ? go_word(view, slot - WORD) : cursor->fp, 0);
}

/* Where calls use a link register, the handler first pushed the old one. */
static int leave_injected(const struct go_view *view, const struct go_site *site,
                          struct sigwalk_cursor *cursor)
{
    int result = leave_by_size(view, site, cursor);
    cursor->flags = SIGWALK_FRAME_INTERRUPTED;
    if (CPU_HAS_LINK) {
        cursor->link = go_word(view, cursor->sp);
        cursor->sp += 2 * WORD;
    }
    return result;
}

/* These only align the stack for C. Their fp still marks the frame. */
static int leave_other_switch(const struct go_view *view, const struct go_site *site,
                              struct sigwalk_cursor *cursor)
{
    enum { MAX_SLACK = 64 };
    if (CPU_HAS_LINK || !site->frame_size)
        return cursor->flags & SIGWALK_FRAME_INTERRUPTED ? leave_by_size(view, site, cursor)
                                                         : SIGWALK_STOP_BAD_RUNTIME_FRAME;
    if (cursor->fp - cursor->sp > site->frame_size + MAX_SLACK)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    cursor->sp = cursor->fp + WORD - site->frame_size;
    return leave_by_size(view, site, cursor);
}

/* The same frame goes on, at the place where it left the goroutine's stack. */
static int leave_on_goroutine(const struct go_view *view, const struct go_thread *thread,
                              const struct go_site *site, struct sigwalk_cursor *cursor)
{
    cursor->sp = thread->goroutine_sp;
    return on_goroutine_stack(thread, cursor->sp) ? leave_by_size(view, site, cursor)
                                                  : SIGWALK_STOP_BAD_RUNTIME_FRAME;
}

/* The goroutine has saved the prologue that found its stack too small, or was asked to yield. */
static int leave_more_stack(const struct go_view *view, const struct go_thread *thread,
                            struct sigwalk_cursor *cursor)
{
    const struct go_offsets *offsets = &view->program->offsets;
    if (!on_goroutine_stack(thread, thread->goroutine_sp))
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    return move_to(cursor, go_word(view, thread->goroutine + offsets->g_pc), thread->goroutine_sp,
                   go_word(view, thread->goroutine + offsets->g_fp),
                   go_word(view, thread->goroutine + offsets->g_link));
}

/* The runtime also calls C when it is on the system stack already. */
static int leave_call_to_c(const struct go_view *view, const struct go_thread *thread,
                           const struct go_site *site, struct sigwalk_cursor *cursor)
{
    const struct go_conventions *cpu = &view->program->cpu;
    if (thread->system_sp - cursor->sp <= cpu->cgo_call_size && thread->goroutine)
        return leave_on_goroutine(view, thread, site, cursor);
    uint64_t sp = go_word(view, cursor->sp + cpu->cgo_call_saved_sp);
    if (cursor->flags & SIGWALK_FRAME_INTERRUPTED || sp - cursor->sp > cpu->cgo_call_size)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    cursor->sp = sp;
    return leave_by_size(view, site, cursor);
}

/* It has a frame on each stack. The goroutine's lies on that of the call to C, so Go's own traces
 * skip the C between. We go by the other. */
static int leave_callback(const struct go_view *view, struct go_thread *thread,
                          const struct go_site *site, struct sigwalk_cursor *cursor)
{
    if (on_goroutine_stack(thread, cursor->sp)) {
        thread->goroutine_sp = cursor->sp + site->frame_size + (CPU_HAS_LINK ? 0 : WORD);
        cursor->sp = thread->system_sp;
        cursor->flags = 0;
    }
    if (cursor->sp == thread->system_sp)
        thread->system_sp = go_word(view, cursor->sp + view->program->cpu.callback_saved_sp);
    return leave_by_size(view, site, cursor);
}

static int leave_switch(const struct go_view *view, struct go_state *state,
                        const struct go_site *site, struct sigwalk_cursor *cursor)
{
    bool is_interrupted = cursor->flags & SIGWALK_FRAME_INTERRUPTED;
    if (!is_interrupted &&
        (site->role == ROLE_SCHEDULER || (site->role == ROLE_MORE_STACK && state->is_descheduled)))
        return SIGWALK_STOP_ROOT;
    struct go_thread *thread = go_thread_of(view, state);
    if (!thread) /* as when a thread of C's first calls Go, and has not switched yet */
        return site->role == ROLE_CALLBACK && (is_interrupted || state->is_adopting || !state->g)
                   ? leave_by_size(view, site, cursor)
                   : SIGWALK_STOP_NO_RUNTIME_THREAD;
    bool on_goroutine = on_goroutine_stack(thread, cursor->sp);
    switch (site->role) {
    case ROLE_SYSTEM_STACK:
        if (cursor->sp == thread->system_sp)
            return leave_on_goroutine(view, thread, site, cursor);
        break;
    case ROLE_MORE_STACK:
        if (!on_goroutine)
            return leave_more_stack(view, thread, cursor);
        break;
    case ROLE_SCHEDULER:
        if (!on_goroutine)
            return SIGWALK_STOP_ROOT;
        break;
    case ROLE_RESUME: /* which never returns, and so does not keep a link register */
        if (on_goroutine || CPU_HAS_LINK)
            return SIGWALK_STOP_ROOT;
        break;
    case ROLE_CALL_C:
        if (!on_goroutine)
            return leave_call_to_c(view, thread, site, cursor);
        break;
    case ROLE_CALLBACK:
        state->left_goroutine |= on_goroutine;
        return leave_callback(view, thread, site, cursor);
    default:
        if (thread->vdso_sp)
            return move_to(cursor, thread->vdso_pc, thread->vdso_sp, 0, 0);
    }
    return is_interrupted || on_goroutine ? leave_by_size(view, site, cursor)
                                          : SIGWALK_STOP_BAD_RUNTIME_FRAME;
}

int go_leave_frame(const struct go_view *view, struct go_state *state, const struct go_site *site,
                   struct sigwalk_cursor *cursor)
{
    state->is_descheduled |= site->role == ROLE_DESCHEDULE;
    state->is_adopting |= site->role == ROLE_ADOPT;
    switch (site->role) {
    case ROLE_PLAIN:
    case ROLE_ADOPT:
    case ROLE_DESCHEDULE:
    case ROLE_FROM_C:
        return leave_by_size(view, site, cursor);
    case ROLE_ROOT:
        return SIGWALK_STOP_ROOT;
    case ROLE_FOREIGN:
        return SIGWALK_STOP_BAD_RUNTIME_CODE;
    case ROLE_INJECTED:
        return leave_injected(view, site, cursor);
    case ROLE_OTHER_SWITCH:
        return leave_other_switch(view, site, cursor);
    default:
        return leave_switch(view, state, site, cursor);
    }
}
