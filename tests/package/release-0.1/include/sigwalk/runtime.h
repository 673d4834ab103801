/* Runtime plug-ins: how a virtual machine teaches the walker its frames.
 *
 * Callbacks run inside signal handlers, on many threads at once. They must be signal-safe, and
 * must reach the runtime's memory only through sigwalk_read(): it may be half written, freed, a
 * copy, or a fuzzer's invention. Nothing here can write to it. */
#ifndef SIGWALK_RUNTIME_H
#define SIGWALK_RUNTIME_H

#include <sigwalk/walk.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One walk in progress. Valid only during the callback that was given it. */
struct sigwalk_walk;

/* The frame that a walk stands on. The walker owns it. */
struct sigwalk_cursor {
    size_t size;
    uint64_t pc, sp, fp;
    uint64_t link;  /* the link register on CPUs that have one, while it is known; else 0 */
    uint32_t flags; /* enum sigwalk_frame_flag, for this frame */
};

/* What a callback returns in place of an enum sigwalk_reason to let the walk go on. */
enum { SIGWALK_CONTINUE = -1 };

enum { SIGWALK_RUNTIME_STATE_SIZE = 256, SIGWALK_MAX_RUNTIMES = 4 };

struct sigwalk_runtime {
    size_t size;
    const char *name;
    void *data; /* passed to each callback */

    /* Whether `pc` is code that this runtime generated. It may be asked about any value, and must
     * not claim code in an ELF file. */
    bool (*claims)(void *data, struct sigwalk_walk *walk, uint64_t pc);

    /* Emits the frames at the cursor, innermost first, and moves the cursor to their caller,
     * setting its flags too. The stack pointer must not fall. Returns SIGWALK_CONTINUE, or why the
     * walk ends. */
    int (*step)(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor);

    /* Optional. Called when native code cannot be unwound. Moves the cursor to the runtime's
     * youngest frame above it, from a validated copy of an anchor, and returns SIGWALK_CONTINUE.
     * Else returns SIGWALK_STOP_NO_ANCHOR, or what is wrong with the anchor. The cursor's flags
     * start as SIGWALK_FRAME_GUESSED: clear that if no frame is skipped. */
    int (*anchor)(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor);
};

/* Adds a runtime to all later walks, for the life of the process. The struct is copied; `name`
 * and `data` must stay valid. Returns 0, -EINVAL, or -ENOSPC past SIGWALK_MAX_RUNTIMES.
 * Any thread; not signal-safe. */
SIGWALK_API int sigwalk_runtime_register(const struct sigwalk_runtime *runtime);

/* The calls below are signal-safe, and those that take a walk are for callbacks only. */

/* Copies `size` bytes at `address`, or returns false. Never faults. */
SIGWALK_API bool sigwalk_read(struct sigwalk_walk *walk, uint64_t address, void *buffer,
                              size_t size);
SIGWALK_API bool sigwalk_read_word(struct sigwalk_walk *walk, uint64_t address, uint64_t *word);

/* A register of the cursor's frame, by DWARF number. False when it is not known, as is usual
 * unless the frame is SIGWALK_FRAME_INTERRUPTED. */
SIGWALK_API bool sigwalk_read_register(struct sigwalk_walk *walk, unsigned number, uint64_t *value);

/* The kernel's id of the thread being walked. */
SIGWALK_API int32_t sigwalk_walk_thread(struct sigwalk_walk *walk);

/* Whether reads show the process as it is. When false, cache nothing that was read. */
SIGWALK_API bool sigwalk_walk_is_live(const struct sigwalk_walk *walk);

/* SIGWALK_RUNTIME_STATE_SIZE bytes for the calling runtime, zero at the start of each walk. */
SIGWALK_API void *sigwalk_walk_state(struct sigwalk_walk *walk);

/* Appends a copy of a frame. False when the stack is full: return SIGWALK_STOP_DEPTH_LIMIT. */
SIGWALK_API bool sigwalk_emit(struct sigwalk_walk *walk, const struct sigwalk_frame *frame,
                              size_t frame_size);

/* Copies a name, whose null strings count as empty, and returns its id: the same for equal
 * names, and 0 when the table is full. Any thread. */
SIGWALK_API uint32_t sigwalk_name_intern(const struct sigwalk_name *name);

#ifdef __cplusplus
}
#endif

#endif
