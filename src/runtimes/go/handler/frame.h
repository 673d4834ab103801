/* The frame that the plug-in stands on, and the way to its caller. */
#ifndef RUNTIMES_GO_HANDLER_FRAME_H
#define RUNTIMES_GO_HANDLER_FRAME_H

#include "runtimes/go/handler/site.h"
#include "runtimes/go/handler/thread.h"

/* What lasts from one callback to the next. */
struct go_state {
    uint32_t work;
    bool has_frames, sought_thread, has_thread;
    bool is_descheduled; /* the thread's goroutine is no longer the one that led here */
    bool is_adopting;    /* the next callback has yet to switch stacks, or has switched back */
    bool left_goroutine; /* the note of its last call to C is behind the cursor */
    uint64_t g;          /* as its register had it, or 0 */
    struct go_thread thread;
};

/* NULL if this is no thread of the runtime's. */
struct go_thread *go_thread_of(const struct go_view *view, struct go_state *state);

/* Moves the cursor from a frame at `site` to its caller. Returns SIGWALK_CONTINUE, or why the walk
 * ends. The caller has SIGWALK_FRAME_INTERRUPTED if its pc is exact. */
int go_leave_frame(const struct go_view *view, struct go_state *state, const struct go_site *site,
                   struct sigwalk_cursor *cursor);

#endif
