/* Walks of a stopped child, through a description made from /proc. */
#include "child_state.h"
#include "test.h"
#include "walk/walker.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sigwalk/runtime.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static pid_t child;
static int child_memory;
static struct child_state state;
static struct sigwalk_frame frames[MAX_DEPTH];
static struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, MAX_DEPTH);

static bool read_memory(void *data, uint64_t address, void *buffer, size_t size)
{
    (void)data;
    return pread(child_memory, buffer, size, (off_t)address) == (ssize_t)size;
}

/* Lines read "start-end permissions offset device inode path", in order of address. */
static bool find_file(void *data, uint64_t address, struct loaded_file *file)
{
    static char line[2 * PATH_MAX];
    bool found = false;
    (void)data;
    snprintf(line, sizeof line, "/proc/%d/maps", child);
    FILE *maps = fopen(line, "r");
    while (!found && fgets(line, sizeof line, maps)) {
        char *at = line, *path = strchr(line, '/');
        uint64_t start = strtoull(at, &at, 16), end = strtoull(at + 1, &at, 16);
        if (!path)
            continue;
        path[strcspn(path, "\n")] = '\0';
        if (strtoull(at + strlen(" r-xp"), NULL, 16) == 0)
            *file = (struct loaded_file){.header = start, .path = (uint64_t)path};
        file->path = (uint64_t)path;
        found = address >= start && address < end;
    }
    fclose(maps);
    return found;
}

static struct walk_process process = {.memory = {sizeof process.memory, read_memory, NULL},
                                      .find_file = find_file};

static void walk_child(void)
{
    struct sigwalk_registers registers = {.size = sizeof registers,
                                          .pc = state.registers.pc,
                                          .known = state.registers.known,
                                          .tid = child,
                                          .thread_pointer = state.thread_pointer};
    memcpy(registers.value, state.registers.value, sizeof state.registers.value);
    walk_in_process(&process, &registers, NULL, NULL, &stack);
}

/* The child dies with the test's process. */
static void start_child(bool with_exec)
{
    int ends[2], status;
    char path[64];
    ASSERT_EQ(pipe(ends), 0);
    if ((child = fork()) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        if (with_exec)
            execl(STOPPED_CHILD, STOPPED_CHILD, NULL);
        else
            stop_inside_qsort();
        _exit(1);
    }
    close(ends[1]);
    ASSERT_EQ(read(ends[0], &state, sizeof state), sizeof state);
    ASSERT_TRUE(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    snprintf(path, sizeof path, "/proc/%d/mem", child);
    child_memory = open(path, O_RDONLY);
    ASSERT_GE(child_memory, 0);
    process.modules_met = 0;
}

/* The second walk finds its modules and rules cached. */
static void expect_the_childs_own_backtrace(void)
{
    for (int round = 0; round < 2; round++) {
        walk_child();
        ASSERT_EQ(stack.stop, SIGWALK_STOP_ROOT);
        ASSERT_EQ(stack.count, state.depth);
        for (size_t i = 1; i < stack.count; i++)
            ASSERT_MSG(frames[i].pc == (uint64_t)state.pcs[i] && !frames[i].flags, "frame %zu", i);
    }
}

TEST(another_process, is_walked_after_exec)
{
    start_child(true);
    expect_the_childs_own_backtrace();
    ASSERT_CONTAINS(sigwalk_module_get(frames[0].module)->path, "/stopped_child");
    ASSERT_CONTAINS(sigwalk_module_get(frames[1].module)->path, "/libc");
}

TEST(another_process, shares_no_module_with_this_one_at_the_same_address)
{
    struct sigwalk_frame before, after;
    walk_native_frame((uint64_t)report_and_stop, &before);
    start_child(false);
    expect_the_childs_own_backtrace();
    walk_native_frame((uint64_t)report_and_stop, &after);
    ASSERT_TRUE(before.module && after.module == before.module);
    ASSERT_NE(frames[0].module, before.module);
}

TEST(another_process, that_has_died_gives_a_truncated_stack)
{
    start_child(true);
    expect_the_childs_own_backtrace();
    kill(child, SIGKILL);
    waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT);
    walk_child();
    ASSERT_EQ(stack.stop, SIGWALK_STOP_UNKNOWN_CODE);
}

static struct {
    uint64_t version, thread_pointer;
    int32_t tid;
    bool is_live;
} seen;

static bool inspect(void *data, struct sigwalk_walk *walk, uint32_t module)
{
    struct sigwalk_range version, text;
    (void)data;
    if (sigwalk_find_symbol(walk, module, "toy_version", &version) &&
        sigwalk_read_word(walk, version.start, &seen.version) &&
        sigwalk_find_section(walk, module, ".text", &text))
        sigwalk_watch_code(walk, text);
    return true;
}

static int after_native(void *data, struct sigwalk_walk *walk,
                        const struct sigwalk_native_frame *native)
{
    (void)data, (void)native;
    seen.thread_pointer = sigwalk_walk_thread_pointer(walk);
    seen.tid = sigwalk_walk_thread(walk);
    seen.is_live = sigwalk_walk_is_live(walk);
    return SIGWALK_CONTINUE;
}

TEST(another_process, is_what_plug_ins_see)
{
    struct sigwalk_runtime runtime = {
        .size = sizeof runtime, .inspect = inspect, .after_native = after_native};
    ASSERT_EQ(sigwalk_runtime_register(&runtime), 0);
    start_child(true);
    expect_the_childs_own_backtrace();
    ASSERT_EQ(seen.version, 314);
    ASSERT_EQ(seen.thread_pointer, state.thread_pointer);
    ASSERT_TRUE(seen.tid == child && !seen.is_live);
}

struct export
{
    const char *name;
    uint64_t address;
    size_t visited;
};

static void note_export(void *data, uint64_t address, uint64_t size, const char *name)
{
    struct export *export = data;
    export->visited++;
    if (size && strcmp(name, export->name) == 0)
        export->address = address;
}

TEST(exports, are_the_same_in_this_process_and_another)
{
    struct export own = {.name = "qsort"}, other = own, program = {.name = "main"};
    struct sigwalk_frame libc;
    walk_native_frame((uint64_t)dlsym(RTLD_NEXT, "qsort"), &libc);
    walk_visit_exports(libc.module, note_export, &own);
    ASSERT_EQ(own.address, libc.pc - sigwalk_module_get(libc.module)->bias);
    ASSERT_GT(own.visited, 1000);

    start_child(true);
    expect_the_childs_own_backtrace();
    walk_visit_exports_through(sigwalk_module_get(frames[1].module), &process.memory, note_export,
                               &other);
    ASSERT_TRUE(other.address == own.address && other.visited == own.visited);
    walk_visit_exports_through(sigwalk_module_get(frames[0].module), &process.memory, note_export,
                               &program);
    ASSERT_NE(program.address, 0);
}
