/* usage: work ACTION AMOUNT...    Each pair is one step. */
#include "host.h"

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

static FRAME void compute(int ms)
{
    burn(ms);
}

static FRAME void doze(int ms)
{
    CHECK(poll(NULL, 0, ms) == 0, "poll: %s", strerror(errno));
}

static FRAME void nap(int times)
{
    for (int i = 0; i < times; i++)
        CHECK(usleep(500) == 0, "usleep: %s", strerror(errno));
}

static FRAME void touch(int pages)
{
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && madvise(memory, pages * page, MADV_NOHUGEPAGE) == 0, "mmap");
    for (int i = 0; i < pages; i++)
        memory[i * page] = 1;
}

static FRAME void recurse(int depth)
{
    if (depth > 0)
        recurse(depth - 1);
    else
        burn(200);
    KEEP(&depth);
}

static FRAME void *worker(void *ms)
{
    burn(*(int *)ms);
    return NULL;
}

static void in_thread(int ms)
{
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, worker, &ms));
    CHECK_OK(pthread_join(thread, NULL));
}

static void limit(int resource, int amount)
{
    CHECK_OK(setrlimit(resource, &(struct rlimit){amount, amount}));
}

static void limit_timers(int count)
{
    limit(RLIMIT_SIGPENDING, count);
}

static void limit_file_size(int bytes)
{
    limit(RLIMIT_FSIZE, bytes);
}

static void on_child(int signo)
{
    _exit(100 + signo);
}

/* Computes, checking all the while that no child shows. */
static void childless(int ms)
{
    signal(SIGCHLD, on_child);
    for (int i = 0; i < ms; i += 10) {
        compute(10);
        CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD, "the host has a child");
    }
}

static void become_daemon(int keeps_descriptors)
{
    CHECK_OK(daemon(0, keeps_descriptors));
}

static const struct {
    const char *name;
    void (*run)(int amount);
} actions[] = {
    {"compute", compute},
    {"doze", doze},
    {"nap", nap},
    {"touch", touch},
    {"recurse", recurse},
    {"thread", in_thread},
    {"timers", limit_timers},
    {"file-size", limit_file_size},
    {"childless", childless},
    {"daemon", become_daemon},
};

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        size_t action = 0;
        while (strcmp(actions[action].name, argv[i]) != 0)
            CHECK(++action < sizeof actions / sizeof actions[0], "no action %s", argv[i]);
        actions[action].run(atoi(argv[i + 1]));
    }
    return 0;
}
