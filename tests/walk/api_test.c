#include "test.h"
#include "walk/memory/memory.h"
#include "walk/walker.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { ROOM = 256 };

static struct sigwalk_frame frames[ROOM], other_frames[ROOM];
static struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, ROOM);
static struct sigwalk_stack other = SIGWALK_STACK_INIT(other_frames, ROOM);
static struct sigwalk_registers registers = {.size = sizeof registers};
static void (*in_handler)(void *ucontext);

static void on_signal(int signo, siginfo_t *info, void *ucontext)
{
    (void)signo, (void)info;
    sigwalk_walk_context(ucontext, &stack);
    sigwalk_registers_from_context(ucontext, &registers);
    in_handler(ucontext);
}

/* Walks a signal's context into `stack`, and calls `body` while that stack still stands. */
static void interrupt(void (*body)(void *ucontext))
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    in_handler = body;
    sigaction(SIGUSR1, &action, NULL);
    ASSERT_EQ(raise(SIGUSR1), 0);
    ASSERT_EQ(stack.stop, SIGWALK_STOP_ROOT);
}

/* `other` ends with all of `stack`. */
static void expect_same_frames(size_t extra)
{
    ASSERT_EQ(other.stop, SIGWALK_STOP_ROOT);
    ASSERT_EQ(other.count, stack.count + extra);
    ASSERT_EQ(memcmp(other_frames + extra, frames, stack.count * sizeof frames[0]), 0);
}

TEST(backtrace, equals_libcs_cold_and_warm)
{
    void *ours[ROOM], *theirs[ROOM];
    for (int round = 0; round < 2; round++) {
        errno = EDOM;
        int count = sigwalk_backtrace(ours, ROOM);
        ASSERT_EQ(errno, EDOM);
        ASSERT_EQ(count, backtrace(theirs, ROOM));
        ASSERT_EQ(memcmp(ours + 1, theirs + 1, (size_t)(count - 1) * sizeof ours[0]), 0);
    }
    ours[2] = NULL;
    ASSERT_EQ(sigwalk_backtrace(ours, 2), 2);
    ASSERT_TRUE(ours[1] == theirs[1] && !ours[2]);
    ASSERT_EQ(sigwalk_backtrace(ours, 0) + sigwalk_backtrace(ours, -1) + sigwalk_backtrace(NULL, 4),
              0);
}

TEST(walk, marks_a_stack_that_does_not_fit)
{
    sigwalk_walk_self(&stack);
    for (size_t missing = 0; missing <= stack.count; missing++) {
        struct sigwalk_stack small = SIGWALK_STACK_INIT(other_frames, stack.count - missing);
        sigwalk_walk_self(&small);
        ASSERT_EQ(small.count, small.capacity);
        ASSERT_EQ(small.stop, missing ? SIGWALK_STOP_DEPTH_LIMIT : SIGWALK_STOP_ROOT);
    }
}

TEST(walk, names_the_module_of_each_frame)
{
    sigwalk_walk_self(&stack);
    for (size_t i = 0; i < stack.count; i++) {
        const struct sigwalk_module *module = sigwalk_module_get(frames[i].module);
        ASSERT_TRUE(module && frames[i].pc > module->start && frames[i].pc <= module->end);
    }
    ASSERT_STREQ(sigwalk_module_get(frames[0].module)->loader_name, "");
    ASSERT_CONTAINS(sigwalk_module_get(frames[0].module)->path, "/tests/bin/walk");
    ASSERT_CONTAINS(sigwalk_module_get(frames[stack.count - 2].module)->path, "libc");
    ASSERT_TRUE(!sigwalk_module_get(0) && !sigwalk_module_get(9999) && !sigwalk_module_get(-1U));
}

static uint64_t handler_sp;

static void walk_from_handler(void *unused)
{
    (void)unused;
    handler_sp = (uint64_t)__builtin_frame_address(0);
    sigwalk_walk_self(&other);
}

TEST(walk, crosses_a_signal_frame_from_a_small_alternate_stack)
{
    enum { SIZE = 1 << 16, MOST_USED = 5120 };
    static uint8_t area[SIZE];
    memset(area, 0xa5, SIZE);
    sigaltstack(&(stack_t){.ss_sp = area, .ss_size = SIZE}, NULL);
    interrupt(walk_from_handler);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    ASSERT_GT(other.count, stack.count);
    expect_same_frames(other.count - stack.count);
    ASSERT_EQ(frames[0].flags, SIGWALK_FRAME_INTERRUPTED);
    size_t untouched = 0;
    while (area[untouched] == 0xa5)
        untouched++;
    ASSERT_LE(handler_sp - (uint64_t)(area + untouched), MOST_USED);
}

static struct {
    uint64_t start;
    size_t size;
    uint8_t bytes[1 << 16];
} copy;

static bool read_copy(void *unused, uint64_t address, void *buffer, size_t size)
{
    (void)unused;
    errno = EIO;
    return range_holds(copy.start, copy.size, address, size) &&
           memcpy(buffer, copy.bytes + (address - copy.start), size);
}

static void copy_stack(void *unused)
{
    (void)unused;
    copy.start = registers.value[CPU_SP];
    for (copy.size = 0; copy.size < sizeof copy.bytes; copy.size += 8)
        if (!walk_copy(copy.start + copy.size, copy.bytes + copy.size, 8))
            break;
}

static const struct sigwalk_reader copy_reader = {sizeof copy_reader, read_copy, NULL};

TEST(reader, walks_a_stack_that_is_gone)
{
    interrupt(copy_stack);
    errno = 0;
    ASSERT_EQ(sigwalk_walk_registers(&registers, &copy_reader, &other), 0);
    ASSERT_EQ(errno, 0);
    expect_same_frames(0);
    copy.size = 0;
    sigwalk_walk_registers(&registers, &copy_reader, &other);
    ASSERT_EQ(other.stop, SIGWALK_STOP_UNREADABLE);
}

TEST(reader, cannot_spoil_later_walks)
{
    uint64_t state = 1;
    /* Each round exhausts the search of the stack, and AArch64 is tested under slow emulation. */
    for (int round = 0; round < (CPU_HAS_LINK ? 100 : 2000); round++) {
        interrupt(copy_stack);
        sigwalk_walk_registers(&registers, &copy_reader, &other);
        expect_same_frames(0);
        for (size_t at = 0; at < 1024; at += 8) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            uint64_t word = frames[(state >> 40) % stack.count].pc + (state >> 60) - 8;
            memcpy(copy.bytes + at, &word, sizeof word);
        }
        registers.pc += state >> 61;
        sigwalk_walk_registers(&registers, &copy_reader, &other);
    }
}

static void walk_with_probes(void *unused)
{
    (void)unused;
    walk_forbid_kernel_copy();
    sigwalk_walk_registers(&registers, NULL, &other);
}

TEST(reads, work_without_the_kernels_copy)
{
    interrupt(walk_with_probes);
    expect_same_frames(0);
}

TEST(reads, never_fault_whichever_way_they_are_made)
{
    uint8_t *pages = mmap(NULL, 2 << 16, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t edge = (uint64_t)pages + (1 << 16), word;
    mprotect(pages, 1 << 16, PROT_READ);
    interrupt(copy_stack);
    for (int way = 0; way < 2; way++, walk_forbid_kernel_copy()) {
        ASSERT_TRUE(walk_copy(edge - 8, &word, 8));
        const uint64_t bad[] = {0, 8, edge - 4, edge, 1ULL << 47, -8ULL, -4096ULL};
        for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
            ASSERT_FALSE(walk_copy(bad[i], &word, 8));
            registers.value[CPU_SP] = registers.value[CPU_FP] = bad[i];
            sigwalk_walk_registers(&registers, NULL, &other);
            ASSERT_NE(other.stop, SIGWALK_STOP_ROOT);
        }
    }
}

static void walk_from_sp_and_pc(void *unused)
{
    (void)unused;
    registers.known = 1U << CPU_SP | (CPU_HAS_LINK ? 1U << CPU_LINK : 0);
    sigwalk_walk_registers(&registers, NULL, &other);
}

__attribute__((noinline)) static void with_frame_pointer(void)
{
    volatile char local[100] = {0};
    interrupt(walk_from_sp_and_pc);
    local[0] = *(char *)__builtin_frame_address(0);
    local[1] = local[0];
}

TEST(walk, needs_only_the_sp_and_pc_of_a_sleeping_thread)
{
    with_frame_pointer();
    expect_same_frames(0);
}

static void walk_coroutine(void)
{
    sigwalk_walk_self(&stack);
    __asm__ volatile("");
}

TEST(walk, ends_at_the_start_of_a_coroutine)
{
    static uint8_t area[1 << 16];
    ucontext_t home, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = area, .ss_size = sizeof area};
    coroutine.uc_link = &home;
    makecontext(&coroutine, walk_coroutine, 0);
    swapcontext(&home, &coroutine);
    ASSERT_EQ(stack.stop, SIGWALK_STOP_ROOT);
    ASSERT_EQ(stack.count, 2);
}

static uint64_t end_of_own_stack(const volatile void *place)
{
    return own_stack_end((uint64_t)place, walk_own_pthread(), tid_from_libc());
}

static void *walk_below_huge_frame(void *unused)
{
    volatile char huge[3 << 20];
    huge[0] = 0;
    for (int round = 0; round < 20; round++)
        sigwalk_walk_self(&stack);
    return end_of_own_stack(huge) ? (void *)&stack : unused;
}

TEST(walk, learns_a_threads_stack_however_deep)
{
    pthread_t thread;
    pthread_attr_t attributes;
    void *learned;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 << 20);
    pthread_create(&thread, &attributes, walk_below_huge_frame, NULL);
    pthread_join(thread, &learned);
    ASSERT_TRUE(learned && stack.stop == SIGWALK_STOP_ROOT && stack.count == 3);
    ASSERT_EQ(end_of_own_stack(&stack), 0);
}

TEST(misuse, returns_an_error)
{
    struct sigwalk_stack bad[] = {stack, stack, stack};
    ucontext_t context;
    interrupt(copy_stack);
    getcontext(&context);
    bad[0].size = sizeof(size_t);
    bad[1].frames = NULL;
    bad[2].frame_size = sizeof(uint64_t);
    for (size_t i = 0; i <= 3; i++) {
        struct sigwalk_stack *given = i < 3 ? &bad[i] : NULL;
        ASSERT_EQ(sigwalk_walk_self(given), -EINVAL);
        ASSERT_EQ(sigwalk_walk_context(&context, given), -EINVAL);
        ASSERT_EQ(sigwalk_walk_registers(&registers, NULL, given), -EINVAL);
    }
    struct sigwalk_registers small = {.size = 8}, no_sp = {.size = sizeof no_sp};
    ASSERT_EQ(sigwalk_walk_context(NULL, &stack), -EINVAL);
    ASSERT_EQ(sigwalk_walk_registers(NULL, NULL, &stack), -EINVAL);
    ASSERT_EQ(sigwalk_walk_registers(&small, NULL, &stack), -EINVAL);
    ASSERT_EQ(sigwalk_walk_registers(&no_sp, NULL, &stack), -EINVAL);
    ASSERT_EQ(sigwalk_registers_from_context(&context, &small), -EINVAL);
    ASSERT_EQ(sigwalk_registers_from_context(NULL, &registers), -EINVAL);
    const struct sigwalk_reader readers[] = {{8, read_copy, NULL}, {sizeof readers[0], NULL, NULL}};
    ASSERT_EQ(sigwalk_walk_registers(&registers, &readers[0], &stack), -EINVAL);
    ASSERT_EQ(sigwalk_walk_registers(&registers, &readers[1], &stack), -EINVAL);
}

TEST(structs, may_be_larger_than_this_versions)
{
    static struct {
        struct sigwalk_frame frame;
        uint64_t later;
    } wide[ROOM];
    struct {
        struct sigwalk_stack stack;
        uint64_t later;
    } large = {{sizeof large, &wide[0].frame, sizeof wide[0], ROOM, 0, 0}, 7};
    memset(wide, 0xff, sizeof wide);
    sigwalk_walk_self(&stack);
    ASSERT_EQ(sigwalk_walk_self(&large.stack), 0);
    ASSERT_TRUE(large.stack.count == stack.count && large.later == 7);
    for (size_t i = 1; i < stack.count; i++)
        ASSERT_TRUE(wide[i].frame.pc == frames[i].pc && wide[i].later == 0);
}
