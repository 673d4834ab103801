/* Handlers with SA_ONSTACK run where they would bare, and no sample writes to the host's stacks. */
#include "scenario.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include <setjmp.h>

enum { SIZE = 256 << 10 };

static char own_stack[SIZE], other_stack[SIZE];
static volatile sig_atomic_t handled;

static FRAME void afterwards(void)
{
    burn(100);
}

static void install_own_stack(void)
{
    CHECK_OK(sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = SIZE}, NULL));
}

static FRAME int recurse(long kilobytes)
{
    char filler[1024] = {1};
    KEEP(filler);
    return kilobytes ? recurse(kilobytes - 1) + filler[0] : 0;
}

static void use_a_megabyte(int signo)
{
    (void)signo;
    handled += recurse(1024) == 1024;
}

static void *raise_it(void *unused)
{
    raise(SIGUSR1);
    return unused;
}

SCENARIO(a_handler_has_the_threads_whole_stack)
{
    handle(SIGUSR1, use_a_megabyte, SA_ONSTACK, set_of(0));
    raise_it(NULL);
    install_own_stack(); /* which other threads do not get */
    in_thread(raise_it);
    CHECK(handled == 2, "%d of 2 handlers ran", (int)handled);
    CHECK(signal(SIGUSR1, SIG_DFL) == use_a_megabyte, "the handler reads back changed");
    afterwards();
}

static void check_own_stack(int signo, siginfo_t *info, void *ucontext)
{
    ucontext_t *context = ucontext;
    stack_t now;
    CHECK((size_t)((char *)&now - own_stack) < SIZE, "the handler is on another stack");
    CHECK((size_t)((char *)context - own_stack) < SIZE, "so is its context");
    CHECK(info->si_signo == signo && context->uc_stack.ss_sp == own_stack, "wrong arguments");
    CHECK(sigaltstack(NULL, &now) == 0 && now.ss_flags == SS_ONSTACK, "it reads back as unused");
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) < 0 && errno == EPERM, "removed");
    if (signo == SIGUSR1)
        raise(SIGUSR2);
    burn(15);
    handled++;
}

static void handle_on_own_stack(void)
{
    struct sigaction action = {.sa_sigaction = check_own_stack,
                               .sa_flags = SA_ONSTACK | SA_SIGINFO};
    install_own_stack();
    CHECK_OK(sigaction(SIGUSR1, &action, NULL));
    CHECK_OK(sigaction(SIGUSR2, &action, NULL));
}

SCENARIO(handlers_nest_on_the_hosts_stack)
{
    handle_on_own_stack();
    raise(SIGUSR1);
    raise(SIGUSR1);
    CHECK(handled == 4, "%d of 4 handlers ran", (int)handled);
    afterwards();
}

SCENARIO(signals_that_come_together_get_the_hosts_stack)
{
    handle_on_own_stack();
    block(all_but(0));
    raise(SIGUSR1);
    raise(SIGUSR2);
    unblock(all_but(0));
    CHECK(handled == 3, "%d of 3 handlers ran", (int)handled);
    afterwards();
}

static void spoil_registers(int signo)
{
    volatile double value = signo;
    value = value * 1.5 + 1;
    handled++;
}

SCENARIO(interrupted_code_keeps_its_registers)
{
    handle(SIGALRM, spoil_registers, SA_ONSTACK, set_of(0));
    ualarm(200, 200);
    while (handled < 200) {
        double sum = 0;
        for (int i = 0; i < 100000; i++)
            sum += i;
        CHECK(sum == 4999950000.0, "the sum is %f", sum);
    }
    ualarm(0, 0);
    afterwards();
}

SCENARIO(a_forgotten_stack_is_never_written)
{
    install_own_stack();
    memset(own_stack, 7, SIZE);
    afterwards();
    for (size_t i = 0; i < SIZE; i++)
        CHECK(((volatile char *)own_stack)[i] == 7, "byte %zu has changed", i);
}

static void work_elsewhere(int signo)
{
    (void)signo;
    ucontext_t back, job;
    getcontext(&job);
    job.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = SIZE};
    job.uc_link = &back;
    makecontext(&job, (void (*)(void))burn, 1, 40);
    CHECK_OK(swapcontext(&back, &job));
}

SCENARIO(a_handler_works_on_a_third_stack)
{
    install_own_stack();
    handle(SIGUSR1, work_elsewhere, SA_ONSTACK, set_of(0));
    raise(SIGUSR1);
    afterwards();
}

static sigjmp_buf rescue;

static void jump_out(int signo)
{
    siglongjmp(rescue, signo);
}

static void prepare_to_overflow(void)
{
    CHECK_OK(setrlimit(RLIMIT_STACK, &(struct rlimit){2 << 20, 2 << 20}));
    CHECK_OK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    handle(SIGSEGV, jump_out, SA_ONSTACK, set_of(0));
}

SCENARIO(an_overflow_is_caught_on_the_hosts_stack)
{
    prepare_to_overflow();
    install_own_stack();
    sigsetjmp(rescue, 1);
    if (handled++ < 3)
        recurse(-1);
    afterwards();
}

SCENARIO(an_overflow_kills_a_host_with_no_stack)
{
    pid_t child = fork();
    if (child == 0) {
        prepare_to_overflow();
        _exit(sigsetjmp(rescue, 1) ? 0 : recurse(-1));
    }
    int status = status_of(child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV, "its status is %#x", status);
    afterwards();
}
