/* Native walks of random call chains, beside libunwind's and glibc's. */
#define UNW_LOCAL_ONLY
#include <sigwalk/walk.h>

#include <dlfcn.h>
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { FUNCTIONS = 200000, FUNCTION_SIZE = 32, DEPTH = 66, MAX_FRAMES = 128, ROUNDS = 21 };

/* A warm walk that took this long was waiting for the CPU. */
enum { PREEMPTED_NS = 200000 };

extern const char chain_functions[];

typedef int (*walker)(void **pcs, int max);

static clockid_t timer = CLOCK_MONOTONIC;
static walker current;
static void *pcs[MAX_FRAMES];
static uint64_t frames_seen;
static double walking_ns;
static uint64_t random_state = 1;

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(timer, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static uint64_t next_random(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return random_state >> 33;
}

/* Reading the clock is counted as part of each walk, which favours the slower walker. */
static void leaf(void)
{
    double start = now_ns();
    int count = current(pcs, MAX_FRAMES);
    double ns = now_ns() - start;
    if (timer == CLOCK_THREAD_CPUTIME_ID || ns < PREEMPTED_NS) {
        walking_ns += ns;
        frames_seen += (uint64_t)count;
    }
    if (count <= DEPTH) {
        (void)fprintf(stderr, "a walk found only %d frames\n", count);
        exit(1);
    }
}

static void call_chain(const uint32_t *functions)
{
    const void *chain[DEPTH + 1];
    for (size_t i = 0; i < DEPTH; i++)
        chain[i] = chain_functions + (size_t)functions[i] * FUNCTION_SIZE;
    chain[DEPTH] = (const void *)leaf;
    ((void (*)(const void *const *))chain[0])(chain + 1);
}

static void start_timing(walker walk)
{
    current = walk;
    walking_ns = 0;
    frames_seen = 0;
}

static double time_random_chains(walker walk, uint32_t choices, unsigned walks)
{
    uint32_t functions[DEPTH];
    start_timing(walk);
    for (unsigned n = 0; n < walks; n++) {
        for (size_t i = 0; i < DEPTH; i++)
            functions[i] = (uint32_t)(next_random() % choices);
        call_chain(functions);
    }
    return walking_ns / (double)frames_seen;
}

/* Each function once, in an order that scatters them. */
static double time_each_function(walker walk, uint32_t count)
{
    uint32_t functions[DEPTH];
    start_timing(walk);
    for (uint64_t n = 0; n < count; n += DEPTH) {
        for (size_t i = 0; i < DEPTH; i++)
            functions[i] = (uint32_t)((n + i) * 104729 % FUNCTIONS);
        call_chain(functions);
    }
    return walking_ns / (double)frames_seen;
}

/* In a new process, so that no cache has seen any pc. */
static double time_cold(walker walk)
{
    int ends[2];
    double result = 0;
    if (pipe(ends) != 0)
        exit(1);
    pid_t child = fork();
    if (child == 0) {
        timer = CLOCK_THREAD_CPUTIME_ID;
        result = time_each_function(walk, FUNCTIONS / 4);
        _exit(write(ends[1], &result, sizeof result) != sizeof result);
    }
    close(ends[1]);
    if (read(ends[0], &result, sizeof result) != sizeof result)
        exit(1);
    close(ends[0]);
    waitpid(child, NULL, 0);
    return result;
}

static int typed_walk(void **unused, int max)
{
    static struct sigwalk_frame frames[MAX_FRAMES];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, (size_t)max);
    (void)unused;
    sigwalk_walk_self(&stack);
    return (int)stack.count;
}

static void print_round(const char *what, double ours, const char *peer, double theirs)
{
    printf("%s\tns/frame\t%g\t%s\t%g\n", what, ours, peer, theirs);
}

int main(void)
{
    /* libunwind has a backtrace of its own, which hides glibc's. */
    walker glibc = (walker)dlsym(dlopen("libc.so.6", RTLD_LAZY), "backtrace");
    for (int round = 0; round < ROUNDS; round++) {
        double ours = time_cold(sigwalk_backtrace);
        print_round("Cold native walk", ours, "unw_backtrace", time_cold(unw_backtrace));
        print_round("Cold native walk", ours, "glibc backtrace", time_cold(glibc));
    }
    for (int round = -1; round < ROUNDS; round++) {
        double ours = time_random_chains(sigwalk_backtrace, 2048, 4000);
        double theirs = time_random_chains(unw_backtrace, 2048, 4000);
        double typed = time_random_chains(typed_walk, 2048, 4000);
        double few = time_random_chains(sigwalk_backtrace, 64, 4000);
        double their_few = time_random_chains(unw_backtrace, 64, 4000);
        double one = time_random_chains(sigwalk_backtrace, 1, 4000);
        double their_one = time_random_chains(unw_backtrace, 1, 4000);
        double slow = time_random_chains(glibc, 2048, 200);
        if (round < 0)
            continue;
        print_round("Warm native walk", ours, "unw_backtrace", theirs);
        print_round("Warm native walk", ours, "glibc backtrace", slow);
        print_round("Warm native walk among 64 pcs", few, "unw_backtrace", their_few);
        print_round("Warm native walk of a recursion", one, "unw_backtrace", their_one);
        print_round("Warm native walk, typed frames", typed, "unw_backtrace", theirs);
    }
    time_each_function(sigwalk_backtrace, FUNCTIONS);
    time_each_function(unw_backtrace, FUNCTIONS);
    for (int round = 0; round < ROUNDS; round++) {
        double ours = time_random_chains(sigwalk_backtrace, FUNCTIONS, 4000);
        print_round("Native walk among 200,000 pcs", ours, "unw_backtrace",
                    time_random_chains(unw_backtrace, FUNCTIONS, 4000));
    }
    return 0;
}
