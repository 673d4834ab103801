#include "runtimes/go/handler/plugin.h"

#include "runtimes/go/handler/frame.h"

#include <string.h>

_Static_assert(sizeof(struct go_state) <= SIGWALK_RUNTIME_STATE_SIZE, "the state must fit");

/* There is more than one only with libraries that are written in Go, or walks of other processes.
 */
enum { MAX_PROGRAMS = 32 };

static struct go_program programs[MAX_PROGRAMS];
static _Atomic uint32_t taken, published; /* a count, and a bit for each */

static bool is_loaded(struct sigwalk_walk *walk, const struct go_program *program)
{
    return sigwalk_walk_is_own(walk)
               ? !program->foreign_module
               : program->foreign_module &&
                     sigwalk_find_module(walk, program->code.start) == program->foreign_module;
}

static const struct go_program *program_at(struct sigwalk_walk *walk, uint64_t pc)
{
    for (uint32_t set = published; set; set &= set - 1) {
        const struct go_program *program = &programs[__builtin_ctz(set)];
        if (pc >= program->code.start && pc < program->code.end && is_loaded(walk, program))
            return program;
    }
    return NULL;
}

static bool publish(struct sigwalk_walk *walk, const struct go_program *program)
{
    if (program_at(walk, program->code.start))
        return true;
    uint32_t index = taken < MAX_PROGRAMS ? taken++ : MAX_PROGRAMS;
    if (index >= MAX_PROGRAMS)
        return false;
    memcpy(&programs[index], program, sizeof *program);
    published |= 1U << index;
    return true;
}

static char *append(char *end, const char *text)
{
    while ((*end = *text++))
        end++;
    return end;
}

static void warn_of(const char *version)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    char text[160];
    append(append(append(text, "the tables of "), *version ? version : "a Go before 1.18"),
           " cannot be read, so its stacks are cut: sigwalk knows Go 1.19 to 1.26");
    if (!atomic_flag_test_and_set(&warned))
        sigwalk_runtime_warn(text);
}

static bool inspect(void *data, struct sigwalk_walk *walk, uint32_t module)
{
    (void)data;
    struct go_program program;
    char version[GO_VERSION_SIZE];
    enum go_finding finding = go_recognise(walk, module, &program, version);
    program.foreign_module = sigwalk_walk_is_own(walk) ? 0 : module;
    if (finding == UNKNOWN_GO || (finding == KNOWN_GO && !(publish(walk, &program) &&
                                                           sigwalk_claim_code(walk, program.code))))
        warn_of(version);
    return true;
}

static uint64_t lookup_pc(const struct sigwalk_cursor *cursor)
{
    return cursor->pc - !(cursor->flags & SIGWALK_FRAME_INTERRUPTED);
}

/* Wrappers that the compiler made are left out, as in Go's own traces, unless one is running. */
static bool emit_site(struct sigwalk_walk *walk, struct go_state *state, const struct go_site *site,
                      const struct sigwalk_cursor *cursor)
{
    bool is_running = !state->has_frames && cursor->flags & SIGWALK_FRAME_INTERRUPTED;
    /* A sample that waited behind the signal for preemption belongs to the code that ran. */
    if (is_running && site->role == ROLE_INJECTED && !site->frame_size)
        return true;
    state->has_frames = true;
    size_t count = site->count;
    while (count > is_running && site->scopes[count - 1].is_wrapper)
        count--;
    for (size_t i = 0; i < count; i++) {
        struct sigwalk_frame frame = {.pc = cursor->pc,
                                      .name = site->scopes[i].name,
                                      .position = -1,
                                      .line = site->scopes[i].line,
                                      .kind = i + 1 < count ? SIGWALK_FRAME_INLINED
                                                            : SIGWALK_FRAME_OPTIMIZED,
                                      .flags = (uint8_t)cursor->flags};
        if ((i < is_running || !site->scopes[i].is_wrapper) &&
            !sigwalk_emit(walk, &frame, sizeof frame))
            return false;
    }
    return true;
}

/* A goroutine notes where it was before it calls C. Frames of C are skipped, so this is a guess. */
static int move_to_anchor(const struct go_view *view, struct go_state *state,
                          struct sigwalk_cursor *cursor)
{
    const struct go_offsets *offsets = &view->program->offsets;
    const struct go_thread *thread = go_thread_of(view, state);
    if (!thread || !thread->goroutine || state->left_goroutine)
        return SIGWALK_STOP_NO_ANCHOR;
    uint64_t sp = go_word(view, thread->goroutine + offsets->g_syscall_sp);
    uint64_t pc = go_word(view, thread->goroutine + offsets->g_syscall_pc);
    if (!on_goroutine_stack(thread, sp) || on_goroutine_stack(thread, cursor->sp) ||
        !program_at(view->walk, pc))
        return SIGWALK_STOP_NO_ANCHOR;
    state->left_goroutine = true;
    *cursor = (struct sigwalk_cursor){cursor->size, pc, sp, 0, 0, SIGWALK_FRAME_GUESSED};
    return SIGWALK_CONTINUE;
}

/* One step takes a whole run of Go's frames, on any of its stacks. */
static int step(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    (void)data;
    struct go_state *state = sigwalk_walk_state(walk);
    struct go_view view = {program_at(walk, lookup_pc(cursor)), walk, &state->work};
    if (view.program && !state->has_frames && cursor->flags & SIGWALK_FRAME_INTERRUPTED)
        sigwalk_read_register(walk, view.program->cpu.g_register, &state->g);
    do {
        struct go_site site;
        if (!view.program || !go_site_find(&view, lookup_pc(cursor), &site))
            return go_spend(&view, 0) ? SIGWALK_STOP_BAD_RUNTIME_CODE : SIGWALK_STOP_WORK_LIMIT;
        if (!emit_site(walk, state, &site, cursor))
            return SIGWALK_STOP_DEPTH_LIMIT;
        int result = go_leave_frame(&view, state, &site, cursor);
        if (site.role == ROLE_FOREIGN && move_to_anchor(&view, state, cursor) == SIGWALK_CONTINUE)
            result = SIGWALK_CONTINUE;
        if (result != SIGWALK_CONTINUE)
            return result;
        if (!go_spend(&view, 1))
            return SIGWALK_STOP_WORK_LIMIT;
    } while ((view.program = program_at(walk, lookup_pc(cursor))));
    cursor->flags |= SIGWALK_CURSOR_NEW_STACK;
    return sigwalk_find_module(walk, lookup_pc(cursor)) ? SIGWALK_CONTINUE
                                                        : SIGWALK_STOP_BAD_RUNTIME_FRAME;
}

static int anchor(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    (void)data;
    uint32_t set = published;
    while (set && !is_loaded(walk, &programs[__builtin_ctz(set)]))
        set &= set - 1;
    if (!set)
        return SIGWALK_STOP_NO_ANCHOR;
    struct go_state *state = sigwalk_walk_state(walk);
    struct go_view view = {&programs[__builtin_ctz(set)], walk, &state->work};
    int result = move_to_anchor(&view, state, cursor);
    cursor->flags |= result == SIGWALK_CONTINUE ? SIGWALK_CURSOR_NEW_STACK : 0;
    return result;
}

const struct sigwalk_runtime go_runtime = {
    .size = sizeof go_runtime, .name = "Go", .step = step, .anchor = anchor, .inspect = inspect};
