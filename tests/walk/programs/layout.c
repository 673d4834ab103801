/* Walks a chain of calls, and prints how many of them it found, the stop reason, and any guess. */
#include <sigwalk/walk.h>
#include <stdio.h>

enum { ROOM = 32, DEPTH = 3 };

static void *returns[DEPTH];

__attribute__((noinline)) static void inner(void)
{
    struct sigwalk_frame frames[ROOM];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, ROOM);
    size_t right = 0;
    unsigned flags = 0;
    returns[0] = __builtin_return_address(0);
    sigwalk_walk_self(&stack);
    for (size_t i = 1; i < stack.count; i++) {
        right += i <= DEPTH && frames[i].pc == (uint64_t)returns[i - 1];
        flags |= frames[i].flags;
    }
    printf("%zu %s%s\n", right, sigwalk_stop_name(stack.stop),
           flags & SIGWALK_FRAME_GUESSED ? " guessed" : "");
}

__attribute__((noinline)) static void middle(void)
{
    returns[1] = __builtin_return_address(0);
    inner();
#ifdef NEVER_RETURNS
    (void)fflush(stdout);
    for (;;)
        __builtin_exit(0);
#endif
    __asm__ volatile("");
}

int main(void)
{
    returns[2] = __builtin_return_address(0);
    middle();
    return 0;
}
