/* usage: moved_thread_pointer
 * Works with a thread pointer that leads nowhere, as an emulator's guest may have. It does so from
 * the start, and on a thread that the agent did not see begin. */
#include "work.h"

#include <asm/prctl.h>
#include <sys/syscall.h>
#include <threads.h>

static inline __attribute__((always_inline)) void thread_pointer_call(long request, long argument)
{
    long number = SYS_arch_prctl;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(request), "S"(argument)
                     : "rcx", "r11", "memory");
}

APART static int run_guest(void *rounds)
{
    long own = 0;
    thread_pointer_call(ARCH_GET_FS, (long)&own);
    thread_pointer_call(ARCH_SET_FS, 0);
    for (long i = 0; i < (long)rounds; i++)
        spin();
    thread_pointer_call(ARCH_SET_FS, own);
    return 0;
}

int main(void)
{
    thrd_t thread;
    run_guest((void *)100);
    CHECK(thrd_create(&thread, run_guest, (void *)600) == thrd_success);
    return thrd_join(thread, NULL) != thrd_success;
}
