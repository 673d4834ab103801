/* Toy plug-ins that work on this program's own code. CTest gives each test a process. */
#include "cpu.h"
#include "test.h"
#include "walk/walker.h"

#include <dlfcn.h>
#include <errno.h>
#include <sigwalk/runtime.h>
#include <stdlib.h>
#include <string.h>

enum { ROOM = 512, VM_PC = 0x100, SP = 0x100000, LEVELS = 3 };

static struct sigwalk_frame frames[ROOM];
static struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, ROOM);
static struct sigwalk_frame method = {.kind = SIGWALK_FRAME_INTERPRETED};

/* A stand-in for an interpreter's loop, which calls itself through plain native code. */
static volatile uint64_t markers[LEVELS];
static void call_back(int level);

__attribute__((section("toy_eval"), noinline)) static void eval(int level)
{
    volatile int marker = level;
    markers[level] = (uint64_t)&marker;
    call_back(level);
    markers[level] = 0;
}
extern const char __start_toy_eval[], __stop_toy_eval[];

__attribute__((noinline)) static void call_back(int level)
{
    if (level)
        eval(level - 1);
    else
        sigwalk_walk_self(&stack);
    __asm__ volatile("");
}

static bool is_eval(const struct sigwalk_frame *frame)
{
    return frame->pc > (uint64_t)__start_toy_eval && frame->pc <= (uint64_t)__stop_toy_eval;
}

/* The stack through the last eval frame: 'e' for those, '.' for other native frames, and its line
 * for a method. */
static const char *walk_in_eval(void)
{
    static char text[ROOM + 1];
    size_t length = 0;
    eval(LEVELS - 1);
    for (size_t i = 0; i < stack.count; i++) {
        const struct sigwalk_frame *frame = &frames[i];
        text[i] = (char)(frame->kind ? '0' + (int)frame->line : is_eval(frame) ? 'e' : '.');
        length = text[i] == '.' ? length : i + 1;
    }
    text[length] = '\0';
    return text;
}

static bool (*take_code)(struct sigwalk_walk *walk, struct sigwalk_range range);
static int inspections, refusals_left;

static bool inspect(void *data, struct sigwalk_walk *walk, uint32_t module)
{
    struct sigwalk_range range;
    (void)data;
    if (!sigwalk_find_section(walk, module, "toy_eval", &range))
        return true;
    inspections++;
    if (refusals_left-- > 0)
        return false;
    ASSERT_TRUE(range.start == (uint64_t)__start_toy_eval &&
                range.end == (uint64_t)__stop_toy_eval);
    ASSERT_FALSE(take_code(walk, (struct sigwalk_range){0, range.end}));
    ASSERT_TRUE(take_code(walk, range));
    return true;
}

static enum { REPLACE, KEEP_TOO, LEAVE, OMIT, STOP } policy;

static int pair_by_marker(void *data, struct sigwalk_walk *walk,
                          const struct sigwalk_native_frame *native)
{
    (void)data;
    if (policy >= LEAVE)
        return policy == LEAVE  ? SIGWALK_CONTINUE
               : policy == OMIT ? SIGWALK_OMIT_FRAME
                                : SIGWALK_STOP_BAD_METHOD;
    for (method.line = 0; method.line < LEVELS; method.line++)
        if (markers[method.line] >= native->stack_low && markers[method.line] < native->stack_high)
            sigwalk_emit(walk, &method, sizeof method);
    if (policy == KEEP_TOO)
        sigwalk_emit(walk, native->frame, sizeof *native->frame);
    return SIGWALK_CONTINUE;
}

static void add_runtime(struct sigwalk_runtime runtime)
{
    runtime.size = sizeof runtime;
    runtime.name = "toy";
    ASSERT_EQ(sigwalk_runtime_register(&runtime), 0);
}

TEST(watched_code, gives_way_to_the_frames_within_its_stack_bounds)
{
    ASSERT_STREQ(walk_in_eval(), ".e.e.e"); /* which caches the rules */
    size_t depth = stack.count;
    take_code = sigwalk_watch_code;
    add_runtime((struct sigwalk_runtime){.inspect = inspect, .after_native = pair_by_marker});
    ASSERT_STREQ(walk_in_eval(), ".0.1.2");
    ASSERT_TRUE(stack.stop == SIGWALK_STOP_ROOT && stack.count == depth);
    ASSERT_STREQ(sigwalk_runtime_name(frames[1].runtime), "toy");
    ASSERT_TRUE(!sigwalk_runtime_name(0) && !sigwalk_runtime_name(2) && !sigwalk_runtime_name(-1U));
    policy = KEEP_TOO;
    ASSERT_STREQ(walk_in_eval(), ".0e.1e.2e");
    ASSERT_TRUE(frames[0].runtime == 0 && frames[2].runtime == 0);
    policy = LEAVE;
    ASSERT_STREQ(walk_in_eval(), ".e.e.e");
    policy = OMIT;
    ASSERT_STREQ(walk_in_eval(), "");
    ASSERT_EQ(stack.count, depth - LEVELS);
    policy = STOP;
    ASSERT_STREQ(walk_in_eval(), ".e");
    ASSERT_EQ(stack.stop, SIGWALK_STOP_BAD_METHOD);
    ASSERT_EQ(inspections, 1);
}

TEST(inspect, is_asked_again_until_it_is_done)
{
    refusals_left = 2;
    take_code = sigwalk_watch_code;
    add_runtime((struct sigwalk_runtime){.inspect = inspect, .after_native = pair_by_marker});
    walk_in_eval();
    ASSERT_STREQ(walk_in_eval(), ".0.1.2");
    ASSERT_EQ(inspections, 3);
}

static int end_at_method(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    (void)data;
    ASSERT_FALSE(sigwalk_claim_code(walk, (struct sigwalk_range){cursor->pc, cursor->pc + 1}));
    return sigwalk_emit(walk, &method, sizeof method) ? SIGWALK_STOP_ROOT
                                                      : SIGWALK_STOP_DEPTH_LIMIT;
}

TEST(claimed_code, goes_to_the_runtime_though_its_rules_are_cached)
{
    ASSERT_STREQ(walk_in_eval(), ".e.e.e");
    take_code = sigwalk_claim_code;
    add_runtime((struct sigwalk_runtime){.inspect = inspect, .step = end_at_method});
    ASSERT_STREQ(walk_in_eval(), ".0");
    ASSERT_TRUE(stack.stop == SIGWALK_STOP_ROOT && stack.count == 2);
}

/* The rest start in generated code: runtime n owns the pc VM_PC + n. */

static bool claims(void *number, struct sigwalk_walk *walk, uint64_t pc)
{
    *(uint64_t *)sigwalk_walk_state(walk) |= 1;
    return pc == VM_PC + (uint64_t)number;
}

static enum sigwalk_reason walk_from(uint64_t pc, int32_t tid, uint64_t thread_pointer)
{
    struct sigwalk_registers registers = {sizeof registers, pc,  {[CPU_SP] = SP},
                                          1U << CPU_SP,     tid, thread_pointer};
    sigwalk_walk_registers(&registers, NULL, &stack);
    return stack.stop;
}

static uint32_t move_flags;
static int step_result = SIGWALK_CONTINUE;

static int move_down(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    (void)data;
    sigwalk_emit(walk, &method, sizeof method);
    cursor->sp -= 16;
    cursor->flags = move_flags;
    return step_result;
}

TEST(stack_switches, may_go_down_a_bounded_number_of_times)
{
    add_runtime((struct sigwalk_runtime){.claims = claims, .step = move_down});
    ASSERT_EQ(walk_from(VM_PC, 0, 0), SIGWALK_STOP_NO_PROGRESS);
    move_flags = SIGWALK_CURSOR_NEW_STACK;
    ASSERT_EQ(walk_from(VM_PC, 0, 0), SIGWALK_STOP_WORK_LIMIT);
    ASSERT_EQ(stack.count, SIGWALK_MAX_STACK_SWITCHES + 1);
}

TEST(plug_in, that_gives_back_nonsense_ends_the_walk)
{
    struct sigwalk_frame own;
    walk_native_frame((uint64_t)eval, &own);
    const struct sigwalk_frame bad[] = {{.kind = 16},
                                        {.kind = SIGWALK_FRAME_INLINED + 1},
                                        {.kind = SIGWALK_FRAME_STUB, .flags = 4},
                                        {.kind = SIGWALK_FRAME_STUB, .name = 1 << 19},
                                        {.module = 9999},
                                        {.module = own.module, .pc = VM_PC}};
    const int bad_results[] = {SIGWALK_OMIT_FRAME, -99, 99, SIGWALK_STOP_DEPTH_LIMIT};
    add_runtime((struct sigwalk_runtime){.claims = claims, .step = move_down});
    for (size_t i = 0; i < sizeof bad_results / sizeof bad_results[0]; i++) {
        step_result = bad_results[i];
        ASSERT_EQ(walk_from(VM_PC, 0, 0), SIGWALK_STOP_BAD_PLUGIN);
    }
    step_result = SIGWALK_STOP_ROOT;
    ASSERT_EQ(walk_from(VM_PC, 0, 0), SIGWALK_STOP_ROOT);
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        method = bad[i];
        ASSERT_EQ(walk_from(VM_PC, 0, 0), SIGWALK_STOP_BAD_PLUGIN);
        ASSERT_EQ(stack.count, 0);
    }
}

static int pass_to_next(void *number, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    uint64_t *state = sigwalk_walk_state(walk);
    method.line = (uint32_t)++state[1];
    sigwalk_emit(walk, &method, sizeof method);
    cursor->sp += 16;
    cursor->pc = VM_PC + ((uint64_t)number + move_flags) % SIGWALK_MAX_RUNTIMES;
    return method.line == 3 ? SIGWALK_STOP_ROOT : SIGWALK_CONTINUE;
}

TEST(many_runtimes, keep_their_states_apart_or_end_the_walk)
{
    for (uint64_t i = 0; i < SIGWALK_MAX_RUNTIMES; i++)
        add_runtime(
            (struct sigwalk_runtime){.data = (void *)i, .claims = claims, .step = pass_to_next});
    move_flags = SIGWALK_MAX_RUNTIMES / 2; /* two of them take turns */
    ASSERT_EQ(walk_from(VM_PC + SIGWALK_MAX_RUNTIMES - 1, 0, 0), SIGWALK_STOP_ROOT);
    ASSERT_EQ(stack.count, 5);
    ASSERT_TRUE(frames[4].runtime == SIGWALK_MAX_RUNTIMES && frames[3].line == 2);
    move_flags = 1;
    ASSERT_EQ(walk_from(VM_PC, 0, 0), SIGWALK_STOP_WORK_LIMIT);
    ASSERT_EQ(stack.count, 4);
}

static uint64_t thread_pointer;

static int look_up(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    /* The last has two versions on glibc. */
    static const char *const names[] = {"qsort", "getenv", "pthread_cond_wait"};
    struct sigwalk_range range;
    (void)data, (void)cursor;
    thread_pointer = sigwalk_walk_thread_pointer(walk);
    uint32_t libc = sigwalk_find_module(walk, (uint64_t)dlsym(RTLD_NEXT, "qsort"));
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        ASSERT_TRUE(sigwalk_find_symbol(walk, libc, names[i], &range));
        ASSERT_TRUE(range.start == (uint64_t)dlsym(RTLD_NEXT, names[i]) && range.end > range.start);
    }
    ASSERT_FALSE(sigwalk_find_symbol(walk, libc, "qsor", &range));
    ASSERT_FALSE(sigwalk_find_symbol(walk, 0, "qsort", &range));
    ASSERT_FALSE(sigwalk_find_section(walk, libc, ".tex", &range));
    ASSERT_FALSE(sigwalk_find_section(walk, libc, ".shstrtab", &range)); /* which is not loaded */
    ASSERT_EQ(sigwalk_find_module(walk, VM_PC), 0);
    return SIGWALK_STOP_ROOT;
}

TEST(plug_in, finds_symbols_and_the_thread_pointer)
{
    add_runtime((struct sigwalk_runtime){.claims = claims, .step = look_up});
    ASSERT_EQ(walk_from(VM_PC, 0, 0), SIGWALK_STOP_ROOT);
    ASSERT_EQ(thread_pointer, (uint64_t)__builtin_thread_pointer());
    walk_from(VM_PC, 4321, 0x7000);
    ASSERT_EQ(thread_pointer, 0x7000);
    walk_from(VM_PC, 4321, 0);
    ASSERT_EQ(thread_pointer, 0);
}

TEST(plug_in, reads_its_own_process_outside_a_walk)
{
    uint64_t word = 42, copy = 0;
    ASSERT_TRUE(sigwalk_read_own((uint64_t)&word, &copy, sizeof copy) && copy == word);
    ASSERT_FALSE(sigwalk_read_own(VM_PC, &copy, sizeof copy));
    ASSERT_EQ(sigwalk_enable_guarded_loads(VM_PC, 0), -ENOENT);
}

static void *find_stack(void *holds)
{
    struct walk_hints hints = {0};
    walk_find_own_stack(&hints);
    *(bool *)holds = hints.stack_low < (uint64_t)&hints && (uint64_t)&hints < hints.stack_high;
    return NULL;
}

TEST(own_stack, is_found_on_any_thread)
{
    bool on_first = false, on_other = false;
    pthread_t thread;
    find_stack(&on_first);
    pthread_create(&thread, NULL, find_stack, &on_other);
    pthread_join(thread, NULL);
    ASSERT_TRUE(on_first && on_other);
}
