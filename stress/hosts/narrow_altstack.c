/* Burns CPU in a handler on an alternate stack with room for one signal frame and nothing masked,
 * and then with a stack of the old minimum size, too small for any frame on a modern CPU.
 * A sample must not land on either. */
#include "host.h"

#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { FRAME_SIZE_ENTRY = 51, OLD_MINIMUM = 2048, HANDLER_BYTES = 1024 };

static FRAME void on_signal(int signo)
{
    (void)signo;
    burn(40);
}

static FRAME void with_useless_stack(void)
{
    burn(400);
}

static void install_stack(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *mapping =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mapping != MAP_FAILED && mprotect(mapping, page, PROT_NONE) == 0, "no memory");
    stack_t stack = {.ss_sp = mapping + page, .ss_size = size}, current;
    if (sigaltstack(&stack, NULL) != 0) {
        fprintf(stderr, "note: this system refuses a stack of %zu bytes\n", size);
        return;
    }
    CHECK_OK(sigaltstack(NULL, &current));
    CHECK(current.ss_sp == stack.ss_sp && current.ss_size == size, "the stack reads back changed");
}

int main(void)
{
    /* Bind what burn() calls now: lazy binding needs more stack than there will be. */
    burn(1);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    CHECK_OK(sigaction(SIGUSR1, &action, NULL));
    size_t frame_size = getauxval(FRAME_SIZE_ENTRY);
    install_stack((frame_size ? frame_size : 5120) + HANDLER_BYTES);
    CHECK_OK(raise(SIGUSR1));

    CHECK_OK(sigaction(SIGUSR1, NULL, &action));
    for (int signo = SIGRTMIN; signo <= SIGRTMAX; signo++)
        CHECK(!sigismember(&action.sa_mask, signo), "the handler reads back as masking %d", signo);

    install_stack(OLD_MINIMUM);
    with_useless_stack();
    return 0;
}
