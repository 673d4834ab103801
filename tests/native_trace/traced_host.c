/* Runs the scenario that its argument names, and prints what it computed. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROOT __attribute__((noinline, used))

void known_leaf(void), known_loop(void), known_system_call(void), known_recursion(int depth);
int known_repeat(void), catch_inside(int value);

static volatile int total;
static sigjmp_buf target;

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

ROOT void sort_numbers(void)
{
    int numbers[64];
    for (int i = 0; i < 64; i++)
        numbers[i] = i * 7919 % 101;
    qsort(numbers, 64, sizeof numbers[0], compare);
    total += numbers[32];
}

static void count_signal(int signo)
{
    total += signo;
    known_leaf(); // NOLINT(bugprone-signal-handler): it only returns
}

static void leave_handler(int signo)
{
    siglongjmp(target, signo);
}

ROOT void with_signals(void)
{
    sigset_t all, before, during;
    sigfillset(&all);
    (void)signal(SIGUSR1, count_signal);
    (void)signal(SIGTRAP, count_signal);
    sigprocmask(SIG_BLOCK, &all, &before);
    (void)raise(SIGUSR1);
    total += total ? 1000 : 0;
    sigprocmask(SIG_SETMASK, &before, &during);
    total += sigismember(&during, SIGTRAP);
    (void)raise(SIGTRAP);
    known_leaf();
}

ROOT void jump_out(int by_signal)
{
    (void)signal(SIGUSR1, leave_handler);
    if (by_signal)
        (void)raise(SIGUSR1);
    siglongjmp(target, 1);
}

static void *call_loop(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (int i = 0; i < 20; i++)
        known_loop();
    return unused;
}

ROOT void with_children(void)
{
    int status;
    pthread_t thread;
    pid_t child = fork();
    if (child == 0)
        _exit(5);
    waitpid(child, &status, 0);
    total += WEXITSTATUS(status) + system("exit 3");
    pthread_create(&thread, NULL, call_loop, NULL);
    pthread_join(thread, NULL);
    known_leaf();
}

ROOT void never_runs(void)
{
    total = -1;
}

ROOT void exit_inside(void)
{
    known_leaf();
    exit(7);
}

static void run_threads(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, call_loop, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void run_jumps(void)
{
    for (volatile int i = 0; i < 4; i++)
        if (sigsetjmp(target, 1))
            total += i;
        else
            jump_out(i == 1);
}

static void run_plugin(const char *path)
{
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(path, RTLD_NOW);
        total += ((int (*)(int))dlsym(library, "plugin_root"))(i);
        dlclose(library);
    }
}

static void run_known(void)
{
    for (int i = 0; i < 3; i++)
        known_loop();
    total += known_repeat();
    known_system_call();
    known_recursion(4);
    close(-1);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"known", run_known},      {"sort", sort_numbers},
                     {"signals", with_signals}, {"children", with_children},
                     {"threads", run_threads},  {"jumps", run_jumps},
                     {"exit", exit_inside}};
    for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof scenarios[0]; i++)
        if (strcmp(arguments[1], scenarios[i].name) == 0)
            scenarios[i].run();
    if (count > 1 && strcmp(arguments[1], "throw") == 0)
        total += catch_inside(1);
    if (count > 2)
        run_plugin(arguments[2]);
    printf("%d\n", total);
    return 0;
}
