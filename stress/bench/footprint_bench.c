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

enum { ROUNDS = 9, STARTS = 21, IDLE_SECONDS = 5, SHORT_THREADS = 5000 };
enum profiler { BARE, SIGWALK, EMPTY, GPERFTOOLS, ASYNC_PROFILER, PROFILERS };

static char libraries[PROFILERS][4096] = {[GPERFTOOLS] = "libprofiler.so.0"};
static int profiler_count = PROFILERS;
static const char *const names[] = {
    [GPERFTOOLS] = "gperftools", [ASYNC_PROFILER] = "async-profiler"};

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

/* Reading the process's clock takes longer the more threads it has, which must not count. */
static double others_cpu_us(void)
{
    clock_us(CLOCK_PROCESS_CPUTIME_ID);
    double own_us = clock_us(CLOCK_THREAD_CPUTIME_ID);
    return clock_us(CLOCK_PROCESS_CPUTIME_ID) - own_us;
}

static void be_idle_host(int count)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_barrier_t started;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&started, NULL, (unsigned)count + 1);
    double before_kb = resident_kb();
    for (int i = 0; i < count; i++)
        if (pthread_create(&thread, &small, sleep_on, &started) != 0)
            abort();
    pthread_barrier_wait(&started);
    sleep(2);
    double start_us = others_cpu_us();
    sleep(IDLE_SECONDS);
    printf("%f %f\n", (resident_kb() - before_kb) / count,
           (others_cpu_us() - start_us) / IDLE_SECONDS);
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
    setenv("LD_PRELOAD", libraries[profiler], 1);
    setenv("CPUPROFILE", "gperftools.out", 1);
    setenv("ASPROF_COMMAND", "start,event=cpu,file=async-profiler.collapsed", 1);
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

/* Returns the time that sigwalk adds, beyond what the loader takes for any library. */
static double measure_start_up(const char *name, char *const command[])
{
    double ms[PROFILERS][STARTS], mb[PROFILERS][STARTS];
    for (int i = 0; i < STARTS; i++) {
        struct cost costs[PROFILERS] = {0};
        /* Each comes first in turn, since one run leaves work for the disk during the next. */
        for (int turn = i; turn < i + profiler_count; turn++)
            costs[turn % profiler_count] = run(turn % profiler_count, command);
        for (int profiler = 0; profiler < PROFILERS; profiler++) {
            ms[profiler][i] = costs[profiler].ms - costs[BARE].ms;
            mb[profiler][i] = costs[profiler].mb - costs[BARE].mb;
        }
    }
    for (int peer = GPERFTOOLS; peer < profiler_count; peer++) {
        printf("Preloading into %s, added time\tms\t%f\t%s\t%f\n", name, median(ms[SIGWALK]),
               names[peer], median(ms[peer]));
        printf("Preloading into %s, added memory\tMB\t%f\t%s\t%f\n", name, median(mb[SIGWALK]),
               names[peer], median(mb[peer]));
    }
    return median(ms[SIGWALK]) - median(ms[EMPTY]);
}

static void measure_threads(char *self, int round)
{
    char *churn[] = {self, "churn", NULL}, *many[] = {self, "10000", NULL},
         *one[] = {self, "1", NULL};
    for (int i = 0; i < 5; i++)
        printf("Creating and joining a thread\tus\t%f\tunprofiled\t%f\n",
               run(SIGWALK, churn).printed[0], run(BARE, churn).printed[0]);
    if (round % 3 != 0)
        return;
    struct cost ours = run(SIGWALK, many);
    printf("10,000 idle threads, memory of each\tKB\t%f\tunprofiled\t%f\n", ours.printed[0],
           run(BARE, many).printed[0]);
    printf("10,000 idle threads, CPU time\tus/s\t%f\tone idle thread\t%f\n", ours.printed[1],
           run(SIGWALK, one).printed[1]);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        if (strcmp(argv[1], "churn") == 0)
            be_churning_host();
        else
            be_idle_host((int)strtol(argv[1], NULL, 10));
        return 0;
    }
    const char *build = getenv("SIGWALK_BUILD"), *peer = getenv("ASYNC_PROFILER");
    snprintf(libraries[SIGWALK], sizeof *libraries, "%s/lib/libsigwalk-agent.so", build);
    snprintf(libraries[EMPTY], sizeof *libraries, "%s/tests/lib/libempty_library.so", build);
    if (peer)
        snprintf(libraries[ASYNC_PROFILER], sizeof *libraries, "%s", peer);
    else
        profiler_count = ASYNC_PROFILER;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int round = 0; round < ROUNDS; round++) {
        double small_ms = measure_start_up("/bin/true", (char *[]){"/bin/true", NULL});
        double large_ms = measure_start_up("clang", (char *[]){"clang", "--version", NULL});
        printf("Preloading into clang, beyond an empty library\tms\t%f\tinto /bin/true\t%f\n",
               large_ms, small_ms);
        measure_threads(argv[0], round);
    }
    return 0;
}
