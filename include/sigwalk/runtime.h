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

/* A callback adds this to the cursor's flags when it moves to another stack, which may lie lower.
 * A walk that needs more than SIGWALK_MAX_STACK_SWITCHES ends with SIGWALK_STOP_WORK_LIMIT. */
enum { SIGWALK_CURSOR_NEW_STACK = 0x100, SIGWALK_MAX_STACK_SWITCHES = 256 };

/* What a callback returns in place of an enum sigwalk_reason to let the walk go on. The second is
 * for `after_native` only. */
enum { SIGWALK_CONTINUE = -1, SIGWALK_OMIT_FRAME = -2 };

enum { SIGWALK_RUNTIME_STATE_SIZE = 256, SIGWALK_MAX_RUNTIMES = 16 };

/* A native frame that the walker has just stepped out of. */
struct sigwalk_native_frame {
    size_t size;
    const struct sigwalk_frame *frame;
    /* Its stack pointer and its caller's: its local variables lie between them. The second is 0
     * when the caller was not found, or is on another stack. */
    uint64_t stack_low, stack_high;
};

/* A plug-in needs `claims` and `step`, or `inspect`, or all three.
 *
 * The walker checks what callbacks give back. It ends the walk with SIGWALK_STOP_BAD_PLUGIN at a
 * frame with an unknown kind, flag, name or module, at a result that is not listed here, and at
 * SIGWALK_STOP_DEPTH_LIMIT while there is room. */
struct sigwalk_runtime {
    size_t size;
    const char *name;
    void *data; /* passed to each callback */

    /* Whether `pc` is code that this runtime generated. It may be asked about any value, and must
     * not claim code in an ELF file: sigwalk_claim_code() does that. */
    bool (*claims)(void *data, struct sigwalk_walk *walk, uint64_t pc);

    /* Emits the frames at the cursor, innermost first, and moves the cursor to their caller,
     * setting its flags too. The stack pointer may fall only with SIGWALK_CURSOR_NEW_STACK.
     * Returns SIGWALK_CONTINUE, or why the walk ends. */
    int (*step)(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor);

    /* Optional. Called when native code cannot be unwound. Moves the cursor to the runtime's
     * youngest frame above it, from a validated copy of an anchor, and returns SIGWALK_CONTINUE.
     * Else returns SIGWALK_STOP_NO_ANCHOR, or what is wrong with the anchor. The cursor's flags
     * start as SIGWALK_FRAME_GUESSED: clear that if no frame is skipped. */
    int (*anchor)(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor);

    /* Optional. Called before a walk first steps out of a frame in a module, even one that was met
     * before the plug-in was added. Here a plug-in recognises its runtime, and calls
     * sigwalk_claim_code() or sigwalk_watch_code(). Reads show the process itself, even in a walk
     * over a copy. Returns true when it is done with the module, or false to be asked again at its
     * next frame. Threads that race may each ask, and must get the same answer. */
    bool (*inspect)(void *data, struct sigwalk_walk *walk, uint32_t module);

    /* Optional. Called after the walker has stepped out of a frame in watched code. The frames that
     * it emits take the native frame's place: to keep that too, emit `native->frame` before or
     * after them. If it emits none, the native frame stays, unless it returns SIGWALK_OMIT_FRAME.
     * Otherwise it returns SIGWALK_CONTINUE, or why the walk ends. */
    int (*after_native)(void *data, struct sigwalk_walk *walk,
                        const struct sigwalk_native_frame *native);
};

/* Adds a runtime to all later walks, for the life of the process. The struct is copied; `name`
 * and `data` must stay valid. Returns 0, -EINVAL, or -ENOSPC past SIGWALK_MAX_RUNTIMES.
 * Any thread; not signal-safe. */
SIGWALK_API int sigwalk_runtime_register(const struct sigwalk_runtime *runtime);

/* Makes reads far quicker in a process whose VM handles SIGSEGV and SIGBUS itself. Once a walk
 * finds both handlers in the module that holds the address `handler_module`, it puts its own in
 * front of them, and reads with plain loads. It holds back while the byte at `veto` (0 for none) is
 * set, and if the handlers lack SA_SIGINFO or have SA_ONSTACK. A walk that finds either signal
 * blocked, or its handler displaced, reads through the kernel as before. The module must never be
 * unloaded. Returns 0, -ENOENT if no module holds the address, or -ENOSPC. Any thread; signal-safe.
 */
SIGWALK_API int sigwalk_enable_guarded_loads(uint64_t handler_module, uint64_t veto);

/* Copies memory of the calling process outside a walk, or returns false. Never faults. Any thread;
 * signal-safe. */
SIGWALK_API bool sigwalk_read_own(uint64_t address, void *buffer, size_t size);

/* The calls below are signal-safe, and those that take a walk are for callbacks only. */

/* Copies `size` bytes at `address`, or returns false. Never faults. */
SIGWALK_API bool sigwalk_read(struct sigwalk_walk *walk, uint64_t address, void *buffer,
                              size_t size);

/* Reads the eight bytes at `address`, as sigwalk_read() does. */
SIGWALK_API bool sigwalk_read_word(struct sigwalk_walk *walk, uint64_t address, uint64_t *word);

/* A register of the cursor's frame, by DWARF number. False when it is not known, as is usual
 * unless the frame is SIGWALK_FRAME_INTERRUPTED. */
SIGWALK_API bool sigwalk_read_register(struct sigwalk_walk *walk, unsigned number, uint64_t *value);

/* The kernel's id of the thread being walked. */
SIGWALK_API int32_t sigwalk_walk_thread(struct sigwalk_walk *walk);

enum { SIGWALK_THREAD_NAME_SIZE = 64 };

/* Room for the name that the runtime has for this thread, which then replaces the kernel's. It is
 * empty until a plug-in writes UTF-8 there. NULL in most walks, as the name is seldom asked for. */
SIGWALK_API char *sigwalk_walk_thread_name(struct sigwalk_walk *walk);

/* The walked thread's thread pointer (the FS base, or TPIDR_EL0). It is 0 if not known, as for
 * another thread's registers that came without one. It may cost a system call. */
SIGWALK_API uint64_t sigwalk_walk_thread_pointer(struct sigwalk_walk *walk);

/* Whether reads show the process as it is now, and it is the only one that the caller walks. When
 * false, as for a copy or for one process of several, cache nothing that was read. */
SIGWALK_API bool sigwalk_walk_is_live(const struct sigwalk_walk *walk);

/* Whether the process being walked is the calling one. Two processes may have different modules at
 * one address, so keep what `inspect` finds by the module's id. */
SIGWALK_API bool sigwalk_walk_is_own(const struct sigwalk_walk *walk);

/* SIGWALK_RUNTIME_STATE_SIZE bytes for the calling runtime, zero at the start of each walk.
 * One walk has room for the states of four runtimes. For a fifth, it drops the state of one that
 * has only answered `claims` or `inspect`, or else ends with SIGWALK_STOP_WORK_LIMIT. */
SIGWALK_API void *sigwalk_walk_state(struct sigwalk_walk *walk);

enum { SIGWALK_CACHED_SIZE = 112 };

/* A cache of values of that size, which lasts from walk to walk. Each runtime has its own keys, and
 * the last 8,192 values of them all are mostly kept. Unless sigwalk_walk_is_live(), nothing is
 * stored or found. A load that fails may still have changed `value`. */
SIGWALK_API bool sigwalk_cache_load(struct sigwalk_walk *walk, uint64_t key, void *value);
SIGWALK_API void sigwalk_cache_store(struct sigwalk_walk *walk, uint64_t key, const void *value);

struct sigwalk_range {
    uint64_t start, end; /* addresses in the process being walked; `end` is just past it */
};

enum { SIGWALK_MAX_RANGES = 32 };

/* Copies up to SIGWALK_MAX_RANGES ranges into `buffer`, end to end. Where each sigwalk_read() costs
 * a system call, this costs one in all. Returns how many it copied before one failed. */
SIGWALK_API size_t sigwalk_read_ranges(struct sigwalk_walk *walk,
                                       const struct sigwalk_range *ranges, size_t count,
                                       void *buffer);

/* Runs the rest of the walk on a copy, from the native frame's caller, and throws the frames away.
 * For `after_native` only. The plug-in is called as usual, with a copy of its state, which ends up
 * in `state`. Returns why that walk ended. It cannot be nested: then it is SIGWALK_STOP_WORK_LIMIT.
 */
SIGWALK_API enum sigwalk_reason sigwalk_look_ahead(struct sigwalk_walk *walk, void *state,
                                                   size_t state_size);

/* The id of the module at `address` in the process being walked, or 0. */
SIGWALK_API uint32_t sigwalk_find_module(struct sigwalk_walk *walk, uint64_t address);

/* Finds a function or variable in a module's dynamic symbol table. */
SIGWALK_API bool sigwalk_find_symbol(struct sigwalk_walk *walk, uint32_t module, const char *name,
                                     struct sigwalk_range *range);

/* Finds a loaded section, whose name has at most 63 bytes. This opens the module's file, so it is
 * slow, and fails if the file is gone or has been replaced. */
SIGWALK_API bool sigwalk_find_section(struct sigwalk_walk *walk, uint32_t module, const char *name,
                                      struct sigwalk_range *range);

/* Finds the piece of code that holds `pc`, by its module's unwind table. A function that the
 * compiler split into hot and cold parts is several pieces. */
SIGWALK_API bool sigwalk_find_code(struct sigwalk_walk *walk, uint64_t pc,
                                   struct sigwalk_range *range);

/* Sends later frames in this part of the module to `step`, in place of the native walker. For
 * `inspect` only. Where ranges overlap, the latest holds. False if the range is empty or leaves the
 * module, if the plug-in lacks the callback, or past 4,095 ranges in all. */
SIGWALK_API bool sigwalk_claim_code(struct sigwalk_walk *walk, struct sigwalk_range range);

/* Has the native walker call `after_native` once it has stepped out of a frame in this range.
 * Otherwise as sigwalk_claim_code(). */
SIGWALK_API bool sigwalk_watch_code(struct sigwalk_walk *walk, struct sigwalk_range range);

/* Appends a copy of a frame, and sets its `runtime`. For `step`, `anchor` and `after_native`. False
 * when the stack is full or the frame is refused: return SIGWALK_STOP_DEPTH_LIMIT. */
SIGWALK_API bool sigwalk_emit(struct sigwalk_walk *walk, const struct sigwalk_frame *frame,
                              size_t frame_size);

/* Adds a warning to the recording, such as that a version is unknown. It copies 255 bytes of the
 * text, and keeps the first eight warnings of a process. Any thread. */
SIGWALK_API void sigwalk_runtime_warn(const char *text);

/* Copies a name, whose null strings count as empty, and returns its id: the same for equal
 * names, and 0 when the table is full. Any thread. */
SIGWALK_API uint32_t sigwalk_name_intern(const struct sigwalk_name *name);

#ifdef __cplusplus
}
#endif

#endif
