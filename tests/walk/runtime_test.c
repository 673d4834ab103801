/* A made-up runtime whose callbacks do what each test says. CTest gives each a process. */
#include "test.h"
#include "walk/step/walk.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

enum { VM_PC = 0x100, LOST_PC = 0x200, SP = 0x800, ROOM = 8 };

static struct sigwalk_frame frames[ROOM];
static struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, ROOM);
static int (*on_step)(struct sigwalk_walk *walk, struct sigwalk_cursor *cursor);
static int anchor_result = SIGWALK_STOP_NO_ANCHOR;

static bool claims(void *data, struct sigwalk_walk *walk, uint64_t pc)
{
    (void)data, (void)walk;
    return pc >= VM_PC && pc < LOST_PC;
}

static int step(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    (void)data;
    return on_step(walk, cursor);
}

static int anchor(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    (void)data, (void)walk;
    cursor->pc = VM_PC;
    cursor->sp += 16;
    return anchor_result;
}

static const struct sigwalk_runtime runtime = {
    .size = sizeof runtime, .name = "made up", .claims = claims, .step = step, .anchor = anchor};

static enum sigwalk_reason walk_from(uint64_t pc,
                                     int (*body)(struct sigwalk_walk *, struct sigwalk_cursor *))
{
    static bool is_registered;
    struct sigwalk_registers registers = {sizeof registers,       pc,   {[3] = 33, [CPU_SP] = SP},
                                          1U << CPU_SP | 1U << 3, 4321, 0};
    if (!is_registered)
        ASSERT_EQ(sigwalk_runtime_register(&runtime), 0);
    is_registered = true;
    on_step = body;
    sigwalk_walk_registers(&registers, NULL, &stack);
    return stack.stop;
}

static int count_to_three(struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    int *count = sigwalk_walk_state(walk);
    uint64_t value = 0;
    sigwalk_read_register(walk, 3, &value);
    struct sigwalk_frame frame = {.pc = value,
                                  .line = (uint32_t)sigwalk_walk_thread(walk),
                                  .position = ++*count,
                                  .flags = (uint8_t)cursor->flags};
    sigwalk_emit(walk, &frame, sizeof frame);
    cursor->sp += 16;
    cursor->flags = 0;
    return *count < 3 ? SIGWALK_CONTINUE : SIGWALK_STOP_ROOT;
}

TEST(runtime, gets_fresh_state_the_thread_and_the_first_frames_registers)
{
    for (int round = 0; round < 2; round++) {
        ASSERT_EQ(walk_from(VM_PC, count_to_three), SIGWALK_STOP_ROOT);
        ASSERT_EQ(stack.count, 3);
        ASSERT_TRUE(frames[0].pc == 33 && frames[1].pc == 0 && frames[2].line == 4321);
    }
}

TEST(runtime, offers_an_anchor_when_native_code_is_lost)
{
    ASSERT_EQ(walk_from(LOST_PC, count_to_three), SIGWALK_STOP_UNKNOWN_CODE);
    anchor_result = SIGWALK_STOP_ANCHOR_BAD_PC;
    ASSERT_EQ(walk_from(LOST_PC, count_to_three), SIGWALK_STOP_ANCHOR_BAD_PC);
    anchor_result = SIGWALK_CONTINUE;
    ASSERT_EQ(walk_from(LOST_PC, count_to_three), SIGWALK_STOP_ROOT);
    ASSERT_TRUE(stack.count == 4 && frames[1].flags == SIGWALK_FRAME_GUESSED);
    anchor_result = SIGWALK_STOP_NO_ANCHOR;
}

static struct {
    uint64_t pc, sp;
    bool emits;
} move;

static int make_move(struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    cursor->pc ^= move.pc;
    cursor->sp += move.sp;
    if (move.emits)
        sigwalk_emit(walk, &(struct sigwalk_frame){0}, sizeof(struct sigwalk_frame));
    return SIGWALK_CONTINUE;
}

TEST(runtime, cannot_make_a_walk_endless)
{
    ASSERT_EQ(walk_from(VM_PC, make_move), SIGWALK_STOP_NO_PROGRESS);
    move.pc = 1;
    ASSERT_EQ(walk_from(VM_PC, make_move), SIGWALK_STOP_WORK_LIMIT);
    move.emits = true;
    ASSERT_EQ(walk_from(VM_PC, make_move), SIGWALK_STOP_DEPTH_LIMIT);
    move.sp = -8ULL;
    ASSERT_EQ(walk_from(VM_PC, make_move), SIGWALK_STOP_NO_PROGRESS);
}

static volatile sig_atomic_t host_faults;
static uint8_t *forbidden;
static enum memory_method method;

static void on_host_fault(int signo, siginfo_t *info, void *ucontext)
{
    (void)signo, (void)info, (void)ucontext;
    host_faults++;
    mprotect(forbidden, 1, PROT_READ);
}

static int read_both(struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    static const char text[] = "twenty-three characters";
    char bytes[sizeof text];
    bool right = sigwalk_walk_is_live(walk);
    (void)cursor;
    for (size_t size = 1; size <= sizeof text; size++)
        right &= !sigwalk_read(walk, (uint64_t)forbidden, bytes, size) &&
                 sigwalk_read(walk, (uint64_t)text, bytes, size) && !memcmp(bytes, text, size);
    method = walk->memory.method;
    return right ? SIGWALK_STOP_ROOT : SIGWALK_STOP_UNREADABLE;
}

static void expect_reads_by(enum memory_method expected)
{
    ASSERT_EQ(walk_from(VM_PC, read_both), SIGWALK_STOP_ROOT);
    ASSERT_EQ(method, expected);
    ASSERT_EQ(host_faults, 0);
}

TEST(guarded_loads, are_used_only_while_their_faults_would_be_caught)
{
    static volatile bool veto = true;
    struct sigaction host = {.sa_sigaction = on_host_fault, .sa_flags = SA_SIGINFO}, ours;
    sigset_t fault;
    sigemptyset(&fault);
    sigaddset(&fault, SIGSEGV);
    forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigwalk_enable_guarded_loads((uint64_t)on_host_fault, (uint64_t)&veto);
    sigaction(SIGSEGV, &host, NULL);
    expect_reads_by(MEMORY_KERNEL);
    veto = false;
    expect_reads_by(MEMORY_KERNEL); /* the VM has yet to take SIGBUS */
    sigaction(SIGBUS, &host, NULL);
    expect_reads_by(MEMORY_GUARDED);

    sigprocmask(SIG_BLOCK, &fault, NULL);
    expect_reads_by(MEMORY_KERNEL);
    sigprocmask(SIG_UNBLOCK, &fault, NULL);
    sigaction(SIGSEGV, &host, &ours);
    expect_reads_by(MEMORY_KERNEL);
    sigaction(SIGSEGV, &ours, NULL);
    expect_reads_by(MEMORY_GUARDED);

    ASSERT_EQ(*(volatile uint8_t *)forbidden, 0);
    ASSERT_EQ(host_faults, 1);
    walk_disable_guarded_loads();
    sigaction(SIGSEGV, NULL, &ours);
    ASSERT_TRUE(ours.sa_sigaction == on_host_fault);
}

TEST(runtime, is_refused_when_incomplete_or_one_too_many)
{
    struct sigwalk_runtime older = runtime, broken = runtime;
    broken.step = NULL;
    ASSERT_EQ(sigwalk_runtime_register(NULL), -EINVAL);
    ASSERT_EQ(sigwalk_runtime_register(&broken), -EINVAL);
    older.size = sizeof(size_t);
    ASSERT_EQ(sigwalk_runtime_register(&older), -EINVAL);
    /* An anchor past the struct's size is not looked at. */
    older.size = offsetof(struct sigwalk_runtime, anchor);
    older.anchor = (__typeof__(older.anchor))1;
    ASSERT_EQ(walk_from(LOST_PC, NULL), SIGWALK_STOP_UNKNOWN_CODE);
    for (int i = 1; i < SIGWALK_MAX_RUNTIMES; i++)
        ASSERT_EQ(sigwalk_runtime_register(&older), 0);
    ASSERT_EQ(sigwalk_runtime_register(&older), -ENOSPC);
    ASSERT_EQ(walk_from(LOST_PC, NULL), SIGWALK_STOP_UNKNOWN_CODE);
}

enum { NAMES = 50000, THREADS = 4 };

static void *intern_all(void *ids)
{
    char method_name[16];
    for (int i = 0; i < NAMES; i++) {
        (void)snprintf(method_name, sizeof method_name, "m%d", i);
        ((uint32_t *)ids)[i] = sigwalk_name_intern(
            &(struct sigwalk_name){sizeof(struct sigwalk_name), "Holder", method_name, NULL, "f"});
    }
    return NULL;
}

TEST(names, get_one_id_each_from_racing_threads)
{
    static uint32_t ids[THREADS][NAMES];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, intern_all, ids[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 1; i < THREADS; i++)
        ASSERT_EQ(memcmp(ids[0], ids[i], sizeof ids[0]), 0);
    const struct sigwalk_name *name = sigwalk_name_get(ids[0][777]);
    ASSERT_STREQ(name->method, "m777");
    ASSERT_STREQ(name->signature, "");
    struct sigwalk_name shifted = {sizeof shifted, "Holderm", "777", NULL, "f"};
    ASSERT_NE(sigwalk_name_intern(&shifted), ids[0][777]);
    ASSERT_TRUE(!sigwalk_name_get(0) && !sigwalk_name_get(-1U) && !sigwalk_name_intern(NULL));
}
