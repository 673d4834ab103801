/* usage: unloading A.so B.so
 * The two libraries take turns at one address, and their `pass` has frames of different sizes.
 * Meanwhile another thread walks a stack whose return addresses point into them. */
#include <dlfcn.h>
#include <pthread.h>
#include <sigwalk/walk.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { ROOM = 32, TURNS = 1000 };

static const char *expected_path;
static int mistakes;
static _Atomic uint64_t stale_pc;
static atomic_bool is_done;

static void check(void)
{
    struct sigwalk_frame frames[ROOM];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, ROOM);
    sigwalk_walk_self(&stack);
    stale_pc = frames[1].pc;
    mistakes += stack.stop != SIGWALK_STOP_ROOT || stack.count != 6 ||
                strcmp(sigwalk_module_get(frames[1].module)->path, expected_path) != 0;
}

static void *walk_stale_code(void *unused)
{
    struct sigwalk_frame frames[ROOM];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, ROOM);
    uint64_t words[256];
    struct sigwalk_registers registers = {.size = sizeof registers, .known = UINT32_MAX};
    for (size_t i = 0; i < SIGWALK_REGISTER_COUNT; i++)
        registers.value[i] = (uint64_t)words;
    for (uint64_t round = 0; !is_done; round++) {
        registers.pc = stale_pc + round % 512;
        for (size_t i = 0; i < 256; i++)
            words[i] = stale_pc;
        sigwalk_walk_registers(&registers, NULL, &stack);
    }
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    void *last = NULL;
    int reuses = 0;
    pthread_create(&thread, NULL, walk_stale_code, NULL);
    for (int turn = 0; turn < TURNS && count == 3; turn++) {
        void *library = dlopen(expected_path = arguments[1 + turn % 2], RTLD_NOW);
        void *pass = dlsym(library, "pass");
        ((void (*)(void (*)(void)))pass)(check);
        reuses += pass == last;
        last = pass;
        dlclose(library);
    }
    is_done = true;
    pthread_join(thread, NULL);
    printf("%d mistakes, %s\n", mistakes, reuses > TURNS / 2 ? "same address" : "moved");
    return 0;
}
