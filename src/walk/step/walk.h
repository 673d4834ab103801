/* One walk in progress, and the steps that move it. */
#ifndef WALK_STEP_WALK_H
#define WALK_STEP_WALK_H

#include "walk/modules/modules.h"
#include "walk/step/rule.h"
#include "walk/walker.h"

#include <sigwalk/runtime.h>
#include <string.h>

struct walk_output {
    uint8_t *items;
    size_t item_size; /* that of a pointer when only pcs are wanted */
    size_t count, capacity;
};

enum { RUNTIME_STATES = 4 };

/* What a walk knows of its calls to plug-ins. It starts as zero. */
struct runtime_calls {
    uint8_t current;                      /* the id of the runtime whose callback is running */
    uint8_t forced_stop;                  /* if not 0, it replaces the callback's result */
    uint8_t state_owners[RUNTIME_STATES]; /* ids; 0 for a free state */
    uint16_t stack_switches;
    uint32_t stepped;          /* a bit for each id that has stepped, and so must keep its state */
    uint32_t inspected_module; /* during `inspect` */
    bool is_ahead;             /* this is the copy that sigwalk_look_ahead() runs */
};

struct scanned_frame {
    uint64_t pc, sp, fp;
    bool is_interrupted;
};

/* One unit is about the time to decode an instruction. */
enum { SCAN_BUDGET = 16384 };

/* What the search of the stack needs: see scan.c. */
struct scan_state {
    struct scanned_frame last; /* the last native frame that the hot path did not emit */
    size_t last_count;         /* of the output, with that frame */
    uint32_t budget, depth;
};

struct sigwalk_walk {
    struct sigwalk_cursor cursor; /* an fp of 0 is an unknown one */
    struct walk_output output;
    struct walk_hints hints;
    bool on_own_thread;      /* the registers are the calling thread's true ones */
    bool has_decoded;        /* CFI, so that the code for that is in the cache */
    bool has_guessed;        /* so that what it reads may be no frame of the thread's */
    uint64_t thread_pointer; /* set only when they are not; 0 if it is unknown */
    uint32_t budget;         /* of DWARF operations */
    uint64_t self;           /* the calling thread's pthread_t; 0 until it is needed */
    /* In a walk from a call, while CFI alone has led the way: the thread's stack, else size 0. The
     * callers are about to return through it, so short steps load from it with no probe. */
    uint64_t trusted_start, trusted_size;
    const struct module *probed_module; /* the last whose CFI such a walk found readable */
    struct checked_modules checked;
    /* The module that a signal found the thread in. Nobody may unload code that is running. */
    const struct module *running;

    /* Cached rules recover only the cursor. The other registers stay behind, `lag` frames below
     * it, and are brought up to date only for a frame that needs them. */
    size_t lag;
    bool registers_interrupted;
    struct cpu_registers registers;

    struct scan_state scan;
    struct runtime_calls calls;
    struct memory memory;
    _Alignas(16) uint8_t states[RUNTIME_STATES][SIGWALK_RUNTIME_STATE_SIZE];
};

static inline bool walk_is_interrupted(const struct sigwalk_walk *walk)
{
    return walk->cursor.flags & SIGWALK_FRAME_INTERRUPTED;
}

/* A return address may lie past the end of its function, so the call itself is looked up. */
static inline uint64_t walk_lookup_pc(const struct sigwalk_walk *walk)
{
    return walk->cursor.pc - !walk_is_interrupted(walk);
}

static inline void put_frame(uint8_t *item, size_t item_size, uint64_t pc, uint32_t module,
                             uint32_t flags)
{
    if (item_size == sizeof pc) {
        memcpy(item, &pc, sizeof pc);
    } else {
        /* Field by field: a copy of a struct just built would wait for its stores. */
        struct sigwalk_frame *frame = (struct sigwalk_frame *)item;
        frame->pc = pc;
        frame->module = module;
        frame->position = -1;
        frame->line = 0;
        frame->kind = SIGWALK_FRAME_NATIVE;
        frame->flags = (uint8_t)flags;
        frame->runtime = 0;
    }
}

/* Walks until the root, a failure or a full output. It can go on after the last. */
enum sigwalk_reason walk_run(struct sigwalk_walk *walk);

/* Puts the cursor on the frame of `walk->registers`. */
void walk_take_registers(struct sigwalk_walk *walk, uint32_t flags);

/* Sets `walk->registers` to what the cursor alone knows. */
void walk_forget_registers(struct sigwalk_walk *walk);

/* The end of the thread's stack if that holds `sp`, or 0. */
uint64_t walk_stack_end(struct sigwalk_walk *walk, uint64_t sp);

/* Lets plain loads read the page of `address`, if it is readable and on the thread's stack. Another
 * thread could protect it just afterwards, so this is only for pages that hold a frame, and does
 * nothing after a guess. */
void walk_admit(struct sigwalk_walk *walk, uint64_t address);

/* Whether a return address at `slot` lies where a compiler would put it, with no room for a guard
 * page on the way. Assembly whose CFI ignores its pushes claims that it is at `sp` itself. */
static inline bool is_short_step(uint64_t sp, uint64_t slot)
{
    return slot - sp - 8 < MEMORY_PAGE - 16;
}

struct cpu_reader walk_stack_reader(struct sigwalk_walk *walk);

static inline bool may_take_plain_steps(const struct sigwalk_walk *walk)
{
    return !walk->cursor.flags && !walk->cursor.link &&
           (walk->trusted_size || walk->memory.live_size);
}

/* Emits and steps out of as many frames as the hot path can, in the module's code from `start` up
 * to `end`. */
void plain_steps(struct sigwalk_walk *walk, const struct module *module, uint64_t start,
                 uint64_t end);

/* These return SIGWALK_CONTINUE or an enum sigwalk_reason. */

/* These two emit at most one native frame, in a module or in none, and step out of it. */
int module_step(struct sigwalk_walk *walk, const struct module *module);
int unknown_step(struct sigwalk_walk *walk);

/* After one of those has failed: tries the runtimes' anchors, and then guesses. */
int native_recover(struct sigwalk_walk *walk, int failure);

static inline int recover_if_failed(struct sigwalk_walk *walk, int result)
{
    bool failed = result != SIGWALK_CONTINUE && result != SIGWALK_STOP_ROOT;
    return failed ? native_recover(walk, result) : result;
}

/* Steps by the whole CFI row. */
int row_step(struct sigwalk_walk *walk, const struct module *module);

/* Brings `walk->registers` up to the cursor. */
bool walk_catch_up(struct sigwalk_walk *walk);

bool frame_pointer_is_plausible(struct sigwalk_walk *walk);
int frame_pointer_step(struct sigwalk_walk *walk);
int root_step(struct sigwalk_walk *walk);

/* With a link register, a frame record may lie anywhere in its frame, and so does not tell the
 * caller's sp. This corrects the cursor's by the caller's own record. */
void frame_pointer_settle_sp(struct sigwalk_walk *walk);

/* Sets an unknown frame pointer from the function's prologue. Returns the flags that the caller's
 * frame must get, or -1. */
int frame_pointer_recover(struct sigwalk_walk *walk, const struct module *module);

bool names_reserve(void);

/* No name has a higher id. */
extern _Atomic uint32_t names_newest_id __attribute__((visibility("hidden")));

#endif
