/* Hosts whose samples are hard to bring to the capture. */
#include "scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>

SCENARIO(worker_drops_root)
{
    pid_t child = fork();
    if (child == 0) {
        CHECK_OK(chroot("."));
        CHECK_OK(setuid(65534));
        burn(1000);
        _exit(0);
    }
    CHECK_OK(status_of(child));
}

SCENARIO(writes_a_title_and_forks)
{
    strncpy(program_invocation_name, "web: master -c /etc/web.conf",
            strlen(program_invocation_name));
    pid_t child = fork();
    if (child == 0) {
        burn(200);
        _exit(0);
    }
    CHECK_OK(status_of(child));
}

SCENARIO(spawns)
{
    pid_t child;
    char *arguments[] = {getenv("CHILD"), NULL};
    CHECK_OK(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ));
    CHECK_OK(status_of(child));
}

SCENARIO(goes_on_after_failed_execs)
{
    for (int i = 0; i < 3; i++) {
        burn(100);
        CHECK(execl("/etc/passwd", "passwd", (char *)NULL) == -1 && errno == EACCES, "it ran");
    }
    burn(100);
}

/* As a library that was opened with RTLD_DEEPBIND makes them. */
static pthread_t start_unseen_thread(void *(*routine)(void *))
{
    __typeof__(pthread_create) *create =
        dlsym(dlopen("libpthread.so.0", RTLD_LAZY), "pthread_create");
    pthread_t thread;
    CHECK_OK(create(&thread, NULL, routine, NULL));
    return thread;
}

static FRAME void *unseen_worker(void *unused)
{
    burn(1500);
    return unused;
}

SCENARIO(only_an_unseen_thread_runs)
{
    CHECK_OK(pthread_join(start_unseen_thread(unseen_worker), NULL));
}

static volatile bool is_done;

static FRAME void *unseen_sleeper(void *unused)
{
    for (int i = 0; i < 500; i++) {
        burn(2);
        CHECK(poll(NULL, 0, 1) == 0, "poll: %s", strerror(errno));
    }
    is_done = true;
    return unused;
}

SCENARIO(an_unseen_thread_often_sleeps)
{
    pthread_t thread = start_unseen_thread(unseen_sleeper);
    while (!is_done) {
        burn(5);
        usleep(10000);
    }
    CHECK_OK(pthread_join(thread, NULL));
}

/* Overwrites the start of its channel, as a wild pointer might. */
SCENARIO(overwrites_the_shared_memory)
{
    unsigned seed = (unsigned)atoi(getenv("SEED"));
    int count = 0;
    char line[512];
    burn(200);
    usleep(300000);
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        char *rest, *start = (char *)strtoul(line, &rest, 16),
                    *end = (char *)strtoul(rest + 1, NULL, 16);
        if (!strstr(line, "/memfd:sigwalk"))
            continue;
        /* The channel is the last 8 MiB and 64 KiB. Its positions come first. */
        char *channel = end - (8 << 20) - (64 << 10);
        for (char *at = channel; channel >= start && at < channel + (1 << 20); at++, count++)
            *at = (char)rand_r(&seed);
    }
    fclose(maps);
    CHECK(count > 0, "nothing is shared");
    burn(200);
}

static volatile sig_atomic_t received, last_value;

static void count_signal(int signo, siginfo_t *info, void *context)
{
    (void)signo, (void)context;
    received++;
    last_value = info->si_value.sival_int;
}

/* Real-time signals queue, so none that comes twice is missed. SIGRTMIN + 1 comes after any copy
 * of SIGRTMIN that takes the same way. */
SCENARIO(counts_signals)
{
    if (getenv("OWN_GROUP"))
        CHECK_OK(setpgid(0, 0));
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO},
              NULL);
    sigset_t last = set_of(SIGRTMIN + 1);
    block(last);
    close(open("ready", O_CREAT | O_WRONLY, 0600));
    while (sigwaitinfo(&last, NULL) < 0)
        continue;
    printf("%d %d\n", received, last_value);
}
