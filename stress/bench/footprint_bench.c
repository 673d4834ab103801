/* What preloading adds to a process's start-up, and to its threads. It runs itself as the host. */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 9, STARTS = 21, IDLE_THREADS = 10000, IDLE_SECONDS = 4, SHORT_THREADS = 5000 };
enum profiler { BARE, SIGWALK, GPERFTOOLS, PROFILERS };

static double clock_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double resident_kb(void)
{
    long size, pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%ld %ld", &size, &pages) != 2)
        abort();
    fclose(file);
    return (double)pages * getpagesize() / 1024;
}

static void *sleep_on(void *barrier)
{
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

static void be_idle_host(void)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_barrier_t started;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&started, NULL, IDLE_THREADS + 1);
    double before_kb = resident_kb();
    for (int i = 0; i < IDLE_THREADS; i++)
        if (pthread_create(&thread, &small, sleep_on, &started) != 0)
            abort();
    pthread_barrier_wait(&started);
    sleep(2);
    double start_us = clock_us(CLOCK_PROCESS_CPUTIME_ID);
    sleep(IDLE_SECONDS);
    printf("%f %f\n", (resident_kb() - before_kb) / IDLE_THREADS,
           (clock_us(CLOCK_PROCESS_CPUTIME_ID) - start_us) / IDLE_SECONDS);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void be_churning_host(void)
{
    double start_us = clock_us(CLOCK_MONOTONIC);
    for (int i = 0; i < SHORT_THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, do_nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
            abort();
    }
    printf("%f 0\n", (clock_us(CLOCK_MONOTONIC) - start_us) / SHORT_THREADS);
}

struct cost {
    double ms, mb, printed[2];
};

static void become(enum profiler profiler, char *const command[])
{
    char agent[4096];
    snprintf(agent, sizeof agent, "%s/lib/libsigwalk-agent.so", getenv("SIGWALK_BUILD"));
    if (profiler != BARE)
        setenv("LD_PRELOAD", profiler == SIGWALK ? agent : "libprofiler.so.0", 1);
    setenv("CPUPROFILE", "gperftools.out", 1);
    dup2(open("output", O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    execvp(command[0], command);
    _exit(127);
}

static struct cost run(enum profiler profiler, char *const command[])
{
    int status;
    struct rusage usage;
    remove("output");
    double start_us = clock_us(CLOCK_MONOTONIC);
    pid_t child = fork();
    if (child == 0)
        become(profiler, command);
    if (wait4(child, &status, 0, &usage) != child || status != 0) {
        fprintf(stderr, "%s failed\n", command[0]);
        exit(1);
    }
    struct cost cost = {.ms = (clock_us(CLOCK_MONOTONIC) - start_us) / 1e3,
                        .mb = (double)usage.ru_maxrss / 1024};
    FILE *output = fopen("output", "r");
    if (fscanf(output, "%lf %lf", &cost.printed[0], &cost.printed[1]) != 2)
        cost.printed[0] = cost.printed[1] = 0;
    fclose(output);
    return cost;
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double values[STARTS])
{
    qsort(values, STARTS, sizeof *values, compare);
    return values[STARTS / 2];
}

static void measure_start_up(const char *name, char *const command[])
{
    double ms[PROFILERS][STARTS], mb[PROFILERS][STARTS];
    for (int i = 0; i < STARTS; i++) {
        for (int profiler = 0; profiler < PROFILERS; profiler++) {
            struct cost cost = run(profiler, command);
            ms[profiler][i] = cost.ms;
            mb[profiler][i] = cost.mb;
        }
    }
    printf("Preloading into %s, added time\tms\t%f\tgperftools\t%f\n", name,
           median(ms[SIGWALK]) - median(ms[BARE]), median(ms[GPERFTOOLS]) - median(ms[BARE]));
    printf("Preloading into %s, added memory\tMB\t%f\tgperftools\t%f\n", name,
           median(mb[SIGWALK]) - median(mb[BARE]), median(mb[GPERFTOOLS]) - median(mb[BARE]));
}

static void measure_threads(char *self, int round)
{
    char *churn[] = {self, "churn", NULL}, *idle[] = {self, "idle", NULL};
    for (int i = 0; i < 3; i++)
        printf("Creating and joining a thread\tus\t%f\tunprofiled\t%f\n",
               run(SIGWALK, churn).printed[0], run(BARE, churn).printed[0]);
    if (round % 3 != 0)
        return;
    struct cost ours = run(SIGWALK, idle), bare = run(BARE, idle);
    printf("10,000 idle threads, memory of each\tKB\t%f\tunprofiled\t%f\n", ours.printed[0],
           bare.printed[0]);
    printf("10,000 idle threads, CPU time\tus/s\t%f\tunprofiled\t%f\n", ours.printed[1],
           bare.printed[1]);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        (strcmp(argv[1], "idle") == 0 ? be_idle_host : be_churning_host)();
        return 0;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int round = 0; round < ROUNDS; round++) {
        measure_start_up("/bin/true", (char *[]){"/bin/true", NULL});
        measure_start_up("clang", (char *[]){"clang", "--version", NULL});
        measure_threads(argv[0], round);
    }
    return 0;
}
