#include "runtimes/go/handler/thread.h"

/* Gives the m that runs `g`, if that is the thread being walked. */
static uint64_t thread_of(const struct go_view *view, uint64_t g)
{
    const struct go_offsets *offsets = &view->program->offsets;
    uint64_t m = g ? go_word(view, g + offsets->g_m) : 0;
    bool is_ours = m &&
                   go_word(view, m + offsets->m_tid) == (uint64_t)sigwalk_walk_thread(view->walk) &&
                   go_word(view, go_word(view, m + offsets->m_g0) + offsets->g_m) == m;
    return is_ours ? m : 0;
}

bool go_thread_read(const struct go_view *view, uint64_t g, struct go_thread *thread)
{
    const struct go_offsets *offsets = &view->program->offsets;
    uint64_t m = thread_of(view, g);
    if (!m && view->program->g_offset)
        m = thread_of(view, go_word(view, sigwalk_walk_thread_pointer(view->walk) +
                                              (uint64_t)view->program->g_offset));
    if (!m)
        return false;
    *thread = (struct go_thread){
        .system_sp = go_word(view, go_word(view, m + offsets->m_g0) + offsets->g_sp),
        .vdso_sp = go_word(view, m + offsets->m_vdso_sp),
        .vdso_pc = go_word(view, m + offsets->m_vdso_pc)};
    uint64_t goroutine = go_word(view, m + offsets->m_curg);
    if (goroutine && go_word(view, goroutine + offsets->g_m) == m) {
        thread->goroutine = goroutine;
        thread->stack =
            (struct sigwalk_range){go_word(view, goroutine), go_word(view, goroutine + 8)};
        thread->goroutine_sp = go_word(view, goroutine + offsets->g_sp);
    }
    return true;
}
