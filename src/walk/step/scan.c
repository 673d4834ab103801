/* The last resort, for a frame whose CFI is missing or wrong: a search of the stack for its return
 * address. A word is taken only if it follows a call that can have led to the frame, and a trial
 * walk from it reaches a root. */
#include "os/handler/hash.h"
#include "walk/step/code.h"
#include "walk/step/guess.h"
#include "walk/step/runtimes.h"

enum {
    MAX_FRAME_SIZE = 128 << 10,
    MAX_NESTED_SCANS = 3,
    CHECKED_CALLERS = 12, /* far enough to see where old frames join the live ones */
    QUICK_TRIAL_FRAMES = 8,
    TRIAL_FRAMES = 512, /* a trial that gets this far is as good as at its root */
    LONG_REACH = 8192,  /* instructions */
    SHORT_REACH = 128,
    MAX_REPLAYED_FRAMES = 2,
    SAVE_AREA_SIZE = 128,
    MAX_FP_DISTANCE = 1 << 20
};

/* In the units of SCAN_BUDGET. */
enum { CHUNK_COST = 24, LOOKUP_COST = 2, CANDIDATE_COST = 48, STEP_COST = 4, TRIAL_COST = 256 };

/* Where searches last ended, by a hash of the frame's sp and code: a hash of the word that was
 * found, and its distance from the sp. A large frame is then searched only once. */
enum { REMEMBERED_FRAMES = 256, CODE_BLOCK_SIZE = 1024, LARGE_FRAME_SIZE = 1024 };
static _Atomic uint64_t found_before[REMEMBERED_FRAMES];

/* Not inlined, so that its buffer is gone before a trial needs the room. Moves `slot` up to the
 * next word that points into a module's code, and gives that word, or 0 when the search must end.
 */
__attribute__((noinline)) static uint64_t next_code_pointer(struct sigwalk_walk *walk,
                                                            uint64_t *slot, uint64_t end)
{
    const uint64_t lowest = 1 << 16, highest = 1ULL << 48;
    uint64_t words[256];
    while (*slot < end && scan_spend(walk, CHUNK_COST)) {
        size_t count = (sizeof words - *slot % sizeof words) / 8;
        if (!memory_read(&walk->memory, *slot, words, count * 8))
            count = memory_read(&walk->memory, *slot, words, 8); /* a copied stack may end here */
        for (size_t i = 0; i < count && *slot < end; i++, *slot += 8) {
            uint64_t pc = cpu_strip_return_address(words[i]);
            if (pc < lowest || pc >= highest || pc - *slot + MAX_FP_DISTANCE < 2 * MAX_FP_DISTANCE)
                continue;
            if (!scan_spend(walk, LOOKUP_COST))
                return 0;
            const struct module *module = modules_find(&walk->memory, &walk->checked, pc);
            if (module && pc - module->code_start <= module->code_size)
                return pc;
            /* Past this, a runtime's frames would be left out. */
            if (!module && runtime_owns_code(walk, pc))
                return 0;
        }
        if (!count)
            break;
    }
    return 0;
}

static void move_to_caller(struct sigwalk_walk *walk, uint64_t slot, uint64_t pc, uint64_t fp)
{
    walk->cursor =
        (struct sigwalk_cursor){sizeof walk->cursor, pc, slot + 8, fp, 0, SIGWALK_FRAME_GUESSED};
    if (CPU_HAS_LINK)
        frame_pointer_settle_sp(walk);
    walk_forget_registers(walk);
}

static void put_back(struct sigwalk_walk *walk, const struct sigwalk_cursor *cursor)
{
    walk->cursor = *cursor;
    walk_forget_registers(walk);
}

enum trial {
    QUICK_TRIAL, /* by CFI and instructions only: it fails if it meets a word that no call pushed */
    FULL_TRIAL   /* checks calls, guesses again if it must, and fails short of a root */
};

static int trial_step(struct sigwalk_walk *walk)
{
    const struct module *module = modules_find(&walk->memory, &walk->checked, walk_lookup_pc(walk));
    walk->output.count = 0;
    if (!scan_spend(walk, STEP_COST))
        return SIGWALK_STOP_WORK_LIMIT;
    return module ? module_step(walk, module) : unknown_step(walk);
}

static bool passes(struct sigwalk_walk *walk, enum trial trial)
{
    struct walk_output output = walk->output;
    uint64_t emitted;
    int result = SIGWALK_CONTINUE;
    unsigned most = trial == FULL_TRIAL ? TRIAL_FRAMES : QUICK_TRIAL_FRAMES;
    walk->output = (struct walk_output){(uint8_t *)&emitted, sizeof emitted, 0, 1};
    walk->scan.depth++;
    for (unsigned count = 0; count < most && result == SIGWALK_CONTINUE; count++) {
        uint64_t callee_pc = walk_lookup_pc(walk);
        result = trial_step(walk);
        if (trial == QUICK_TRIAL || result == SIGWALK_STOP_ROOT)
            continue;
        if (result != SIGWALK_CONTINUE && guess_caller(walk, result))
            result = SIGWALK_CONTINUE;
        if (result == SIGWALK_CONTINUE && count < CHECKED_CALLERS && !walk_is_interrupted(walk) &&
            call_check(walk, walk->cursor.pc, callee_pc) == CALL_IMPOSSIBLE)
            result = SIGWALK_STOP_NO_CFI;
    }
    bool has_passed = trial == QUICK_TRIAL
                          ? walk->output.count
                          : result == SIGWALK_CONTINUE || result == SIGWALK_STOP_ROOT;
    walk->scan.depth--;
    walk->output = output;
    return has_passed;
}

static bool try_caller(struct sigwalk_walk *walk, uint64_t slot, uint64_t pc, uint64_t fp)
{
    move_to_caller(walk, slot, pc, fp);
    if (!passes(walk, FULL_TRIAL)) {
        scan_spend(walk, TRIAL_COST);
        return false;
    }
    move_to_caller(walk, slot, pc, fp);
    return true;
}

static bool is_frame_record(struct sigwalk_walk *walk, uint64_t fp)
{
    uint64_t pc;
    return fp % 8 == 0 && memory_read(&walk->memory, fp + 8, &pc, sizeof pc) &&
           code_is_return_address(walk, pc);
}

/* The caller's frame pointer is still in its register, or was saved near the return address, where
 * the nearest record is the likeliest. With a link register, it is saved right next to that. */
static uint64_t find_frame_pointer(struct sigwalk_walk *walk, const struct scanned_frame *frame,
                                   uint64_t slot)
{
    uint64_t nearest = 0, fp = frame->fp;
    if (CPU_HAS_LINK)
        return memory_read(&walk->memory, slot - 8, &fp, sizeof fp) ? fp : 0;
    for (uint64_t at = slot;; at -= 8) {
        if (fp - slot - 8 < MAX_FP_DISTANCE && (!nearest || fp < nearest) &&
            is_frame_record(walk, fp))
            nearest = fp;
        if (at - 8 < frame->sp || slot - at == SAVE_AREA_SIZE ||
            !memory_read(&walk->memory, at - 8, &fp, sizeof fp))
            return nearest;
    }
}

/* With no frame pointer, a caller that needs one works it out from its prologue. */
static bool try_frame_pointers(struct sigwalk_walk *walk, const struct scanned_frame *frame,
                               uint64_t slot, uint64_t pc)
{
    uint64_t fp = find_frame_pointer(walk, frame, slot);
    return (fp && try_caller(walk, slot, pc, fp)) || try_caller(walk, slot, pc, 0);
}

enum finding { NOT_THE_CALLER, THE_CALLER, THE_CALLER_BUT_CUT };

static enum finding examine(struct sigwalk_walk *walk, const struct scanned_frame *frame,
                            uint64_t slot, uint64_t pc)
{
    if (!code_is_return_address(walk, pc))
        return NOT_THE_CALLER;
    /* This rules out most old frames, for far less than a look at the call costs. With a link
     * register, the caller's sp is not known without its frame pointer. */
    move_to_caller(walk, slot, pc, 0);
    if (!CPU_HAS_LINK && !passes(walk, QUICK_TRIAL))
        return NOT_THE_CALLER;
    enum call_verdict verdict = call_check(walk, pc, frame->pc - !frame->is_interrupted);
    if (verdict != CALL_IMPOSSIBLE && try_frame_pointers(walk, frame, slot, pc))
        return THE_CALLER;
    return verdict == CALL_CERTAIN ? THE_CALLER_BUT_CUT : NOT_THE_CALLER;
}

static bool is_caller_at(struct sigwalk_walk *walk, const struct scanned_frame *frame,
                         uint64_t slot, uint64_t *pc)
{
    return memory_read(&walk->memory, slot, pc, sizeof *pc) &&
           examine(walk, frame, slot, cpu_strip_return_address(*pc)) == THE_CALLER;
}

static void get_registers(struct sigwalk_walk *walk, const struct scanned_frame *frame,
                          struct cpu_registers *registers)
{
    *registers = (struct cpu_registers){.known = 1U << CPU_SP | 1U << CPU_FP};
    registers->value[CPU_FP] = frame->fp;
    if (walk->cursor.sp == frame->sp && walk->lag <= MAX_REPLAYED_FRAMES && walk_catch_up(walk))
        *registers = walk->registers;
    registers->pc = frame->pc;
    registers->value[CPU_SP] = frame->sp;
}

/* An old frame passes every check if it once made a call like the one to our frame, and its own
 * caller's call may have led to it. Only the code can tell that our frame is larger. */
__attribute__((noinline)) static uint64_t
slot_by_code(struct sigwalk_walk *walk, const struct cpu_registers *registers, bool is_doubtful)
{
    struct cpu_reader code = code_reader(walk), stack = walk_stack_reader(walk);
    bool goes_far = is_doubtful && modules_hinted(&walk->memory, &walk->checked, registers->pc);
    scan_spend(walk, TRIAL_COST);
    return cpu_guess_return_slot(&code, &stack, registers, goes_far ? LONG_REACH : SHORT_REACH);
}

/* By the rule cache, which is quicker than the tables. It moves the cursor. */
static bool has_rule_from_cfi(struct sigwalk_walk *walk, uint64_t slot, uint64_t pc)
{
    const struct module *module = modules_find(&walk->memory, &walk->checked, pc - 1);
    move_to_caller(walk, slot, pc, 0);
    rule_t rule = module ? code_rule(walk, module) : 0;
    enum rule_kind kind = rule_kind(rule);
    return kind == RULE_OTHER ? !(rule & RULE_FROM_FP)
                              : kind != RULE_NONE && kind != RULE_READ && kind != RULE_GUESSED;
}

/* Gives the slot of the return address, with the cursor on the caller, or 0. */
static uint64_t find_slot(struct sigwalk_walk *walk, const struct scanned_frame *frame,
                          uint64_t end, bool needs_cfi)
{
    struct cpu_reader code = code_reader(walk);
    uint64_t pc;
    for (uint64_t slot = (frame->sp + 7) & ~7ULL; (pc = next_code_pointer(walk, &slot, end));
         slot += 8) {
        if (!scan_spend(walk, CANDIDATE_COST) || !code_is_return_address(walk, pc))
            continue;
        /* A word that follows an indirect call in code with no CFI proves nothing, if its own
         * caller may be searched for too: any old one would pass. */
        bool has_cfi = has_rule_from_cfi(walk, slot, pc);
        if (needs_cfi && !has_cfi)
            continue;
        uint32_t depth = walk->scan.depth;
        if (!has_cfi && !cpu_call_destination(&code, pc))
            walk->scan.depth = MAX_NESTED_SCANS;
        enum finding finding = examine(walk, frame, slot, pc);
        walk->scan.depth = depth;
        /* To go past a caller whose own stack is cut would leave frames out. */
        if (finding != NOT_THE_CALLER)
            return finding == THE_CALLER ? slot : 0;
    }
    return 0;
}

/* Searches, and then asks the code if the call was indirect. Gives the slot, or 0. */
static uint64_t find_and_confirm_slot(struct sigwalk_walk *walk, const struct scanned_frame *frame,
                                      const struct cpu_registers *registers, uint64_t end,
                                      bool needs_cfi)
{
    struct cpu_reader code = code_reader(walk);
    uint64_t slot = find_slot(walk, frame, end, needs_cfi), pc;
    struct sigwalk_cursor caller = walk->cursor;
    if (!slot || cpu_call_destination(&code, caller.pc) ||
        !modules_hinted(&walk->memory, &walk->checked, frame->pc))
        return slot;
    uint64_t other = slot_by_code(walk, registers, true);
    if (other > slot && other < end && is_caller_at(walk, frame, other, &pc))
        return other;
    /* The code may be right, with no time left to show it. */
    if (other > slot && !walk->scan.budget)
        return 0;
    put_back(walk, &caller);
    return slot;
}

static bool search(struct sigwalk_walk *walk, const struct scanned_frame *frame, uint64_t end,
                   bool needs_cfi)
{
    struct cpu_registers registers;
    get_registers(walk, frame, &registers);
    uint64_t slot = slot_by_code(walk, &registers, false), pc;
    if (slot >= frame->sp && slot < end && is_caller_at(walk, frame, slot, &pc))
        return true;

    uint64_t key = hash_step(hash_step(1, frame->sp), frame->pc / CODE_BLOCK_SIZE);
    _Atomic uint64_t *place = &found_before[(key >> 32) % REMEMBERED_FRAMES];
    uint64_t before = atomic_load_explicit(place, memory_order_relaxed);
    slot = frame->sp + (uint32_t)before;
    if (before && slot < end && memory_read(&walk->memory, slot, &pc, sizeof pc) &&
        hash_step(key, pc) >> 32 == before >> 32 && is_caller_at(walk, frame, slot, &pc))
        return true;

    slot = find_and_confirm_slot(walk, frame, &registers, end, needs_cfi);
    if (slot > frame->sp + LARGE_FRAME_SIZE && memory_read(&walk->memory, slot, &pc, sizeof pc))
        atomic_store_explicit(place, hash_step(key, pc) >> 32 << 32 | (slot - frame->sp),
                              memory_order_relaxed);
    return slot;
}

static bool may_search(const struct sigwalk_walk *walk)
{
    return walk->scan.depth < MAX_NESTED_SCANS && walk->scan.budget;
}

bool scan_step(struct sigwalk_walk *walk, const struct scanned_frame *frame, uint64_t limit)
{
    struct sigwalk_cursor before = walk->cursor;
    uint64_t end = frame->sp + MAX_FRAME_SIZE, stack_end = walk_stack_end(walk, frame->sp);
    end = stack_end && stack_end < end ? stack_end : end;
    if (!may_search(walk))
        return false;
    if (search(walk, frame, limit && limit < end ? limit : end, limit))
        return true;
    put_back(walk, &before);
    return false;
}

enum scan_result scan_step_by_code(struct sigwalk_walk *walk, const struct scanned_frame *frame)
{
    struct sigwalk_cursor before = walk->cursor;
    struct cpu_registers registers;
    if (!may_search(walk))
        return SCAN_NOT_TRIED;
    get_registers(walk, frame, &registers);
    uint64_t slot = slot_by_code(walk, &registers, false), pc;
    if (slot == frame->fp + 8)
        return SCAN_FRAME_POINTER;
    if (slot >= frame->sp && slot < frame->fp && is_caller_at(walk, frame, slot, &pc))
        return SCAN_STEPPED;
    put_back(walk, &before);
    return SCAN_NO_ANSWER;
}
