/* usage: protected_stack CASE
 * Works while a page between the stack pointer and the top of the stack cannot be read. */
#include "work.h"

#include <pthread.h>
#include <sched.h>
#include <sigwalk/walk.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Each calls `next` so that the frame pointer, or its false CFI, leads into the page at `bait`. */
typedef void caller(void *bait, void (*next)(void));
caller without_cfi, claims_frame_pointer, claims_far_frame, switches_stack;
#define BODY "push %rbp; mov %rdi, %rbp; call *%rsi; pop %rbp; pop %rax; jmp *%rax\n"
__asm__(".text\n"
        "without_cfi:" BODY "claims_frame_pointer: .cfi_startproc; .cfi_def_cfa %rbp, 16;" BODY
        ".cfi_endproc\n"
        "claims_far_frame: .cfi_startproc; .cfi_def_cfa_offset 6000; push %rbp; mov %rsp, %rbp;"
        "lea -4096(%rdi), %rsp; call *%rsi; leave; ret; .cfi_endproc\n"
        "switches_stack: .cfi_startproc; push %rbp; mov %rsp, %rbp; mov %rdi, %rsp;"
        "call *%rsi; leave; ret; .cfi_endproc");

static char *guard;
static atomic_bool is_done;

/* A walker may doubt the frame pointer more near the leaf than further out. */
APART static void walk_from_depth(int depth)
{
    void *pcs[64];
    if (depth)
        walk_from_depth(depth - 1);
    sigwalk_backtrace(pcs, 64);
    __asm__ volatile("");
}

APART static void walk_and_spin(void)
{
    for (int i = 0; i < 40; i++)
        walk_from_depth(4);
    spin();
}

static void *flip_protection(void *unused)
{
    while (!is_done)
        CHECK(!mprotect(guard, PAGE, PROT_READ | PROT_WRITE) && !mprotect(guard, PAGE, PROT_NONE));
    return unused;
}

static void *flip_mapping(void *unused)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    while (!is_done)
        CHECK(mmap(guard, PAGE, PROT_READ, flags, -1, 0) == guard &&
              mmap(guard, PAGE, PROT_NONE, flags, -1, 0) == guard);
    return unused;
}

/* The page that holds the return addresses of our callers is out of reach. */
APART static void hide_callers(void)
{
    CHECK(!mprotect(guard, PAGE, PROT_NONE));
    while (has_time_left())
        spin();
    mprotect(guard, PAGE, PROT_READ | PROT_WRITE);
}

APART static void below_padding(void (*next)(void))
{
    volatile char padding[2 * PAGE];
    guard = (char *)(((size_t)__builtin_dwarf_cfa() - 8) & -(size_t)PAGE);
    padding[0] = 0;
    next();
    (void)padding[0];
}

/* An old part of a stack holds what look like frames. */
APART static void leave_old_frames(void)
{
    for (size_t i = 0; i < PAGE / sizeof(void *); i++)
        ((void **)guard)[i] = __builtin_return_address(0);
}

APART static void with_bait(caller *call, void *(*meanwhile)(void *))
{
    pthread_t thread;
    leave_old_frames();
    CHECK(!mprotect(guard, PAGE, PROT_NONE));
    CHECK(!meanwhile || !pthread_create(&thread, NULL, meanwhile, NULL));
    while (has_time_left())
        call(guard, walk_and_spin);
    is_done = true;
    CHECK(!meanwhile || !pthread_join(thread, NULL));
    CHECK(!mprotect(guard, PAGE, PROT_READ | PROT_WRITE));
}

static int flip_as_process(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return flip_mapping(unused) != NULL;
}

/* libc does not count this one among its threads. */
static void beside_a_clone(void)
{
    _Alignas(16) static char stack[16 * PAGE];
    int child = clone(flip_as_process, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    while (has_time_left())
        claims_frame_pointer(guard, walk_and_spin);
    is_done = true;
    CHECK(child > 0 && waitpid(child, NULL, 0) == child);
    CHECK(!mprotect(guard, PAGE, PROT_READ | PROT_WRITE));
}

int main(int count, char **arguments)
{
    char area[32 * PAGE];
    const char *name = count > 1 ? arguments[1] : "";
    walk_and_spin(); /* so that all of the stack has once been readable */
    guard = (char *)(((size_t)area + 30 * (size_t)PAGE) & -(size_t)PAGE);
    if (!strcmp(name, "without_cfi"))
        with_bait(without_cfi, NULL);
    else if (!strcmp(name, "wrong_frame_pointer"))
        with_bait(claims_frame_pointer, NULL);
    else if (!strcmp(name, "wrong_frame_size"))
        with_bait(claims_far_frame, NULL);
    else if (!strcmp(name, "carved_stack"))
        with_bait(switches_stack, NULL);
    else if (!strcmp(name, "protected_meanwhile"))
        with_bait(without_cfi, flip_protection);
    else if (!strcmp(name, "unmapped_meanwhile"))
        with_bait(claims_frame_pointer, flip_mapping);
    else if (!strcmp(name, "unmapped_by_a_clone"))
        beside_a_clone();
    else if (!strcmp(name, "hidden_callers"))
        below_padding(hide_callers);
    else
        return 2;
    guard = NULL;
    return 0;
}
