/* Another process that lies. Real ones are opened and walked, while what is read from their
 * memory, their /proc files and their program's file is damaged.
 *
 * The input is a byte that picks the process, and then any number of changes. Each input runs in a
 * child, because an observer too starts with empty tables. */
#include "fuzzer.h"

#include "cpu.h"
#include "outside/proc_files.h"
#include "outside/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_FRAMES = 512, MAX_CHANGES = 32, MAX_THREADS = 4, LARGEST_COPIED_PROGRAM = 2 << 20 };
enum place { IN_MEMORY, IN_PROC_FILE, IN_PROGRAM, IN_REGISTER, PLACE_COUNT };
enum effect { SETS_BYTE, SETS_WORD, ADDS, CUTS_SHORT, EFFECT_COUNT };

static struct change {
    uint8_t place, effect;
    uint16_t turn; /* which reading of that place */
    uint32_t offset;
    uint64_t value;
} changes[MAX_CHANGES];
static size_t change_count;

/* Each prints a line, and then sleeps until its input ends. */
static const char *const commands[] = {
    "\"$SIGWALK_BUILD\"/tests/bin/outside_static hung",
    "\"$SIGWALK_BUILD\"/tests/bin/outside_target hung",
    "/usr/bin/python3 -c 'import sys; sorted([1], key=lambda _: (print(flush=True), input()))'",
    "node -e '[1].map(() => { fs.writeSync(1, \"\\n\"); fs.readFileSync(0); })'",
    "java \"$SIGWALK_SOURCE\"/stress/fuzz/Sleeper.java"};
static pid_t targets[sizeof commands / sizeof *commands];
static size_t target_count;

/* Returns the size that is left. */
static size_t damage(enum place place, uint8_t *bytes, size_t size)
{
    static uint16_t turns[PLACE_COUNT];
    uint16_t turn = turns[place]++;
    for (const struct change *change = changes; change < changes + change_count; change++) {
        if (change->place != place || change->turn != turn || size < sizeof(uint64_t))
            continue;
        /* Headers lie at a file's two ends. */
        size_t at = (change->offset / 2) % (size - sizeof(uint64_t) + 1);
        at = change->offset % 2 ? size - sizeof(uint64_t) - at : at;
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        word = change->effect == ADDS ? word + (uint64_t)(int16_t)change->value : change->value;
        if (change->effect == CUTS_SHORT)
            size = at;
        else
            memcpy(bytes + at, &word, change->effect == SETS_BYTE ? 1 : sizeof word);
    }
    return size;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
ssize_t __real_pread(int fd, void *buffer, size_t size, off_t offset);
char *__real_proc_slurp(int fd, size_t *size);
int __real_process_open_file(struct sigwalk_process *process, const char *name, int flags);

ssize_t __wrap_pread(int fd, void *buffer, size_t size, off_t offset)
{
    ssize_t got = __real_pread(fd, buffer, size, offset);
    return got > 0 ? (ssize_t)damage(IN_MEMORY, buffer, (size_t)got) : got;
}

char *__wrap_proc_slurp(int fd, size_t *size)
{
    size_t got = 0;
    char *text = __real_proc_slurp(fd, &got);
    if (text)
        text[got = damage(IN_PROC_FILE, (uint8_t *)text, got)] = '\0';
    if (size)
        *size = got;
    return text;
}

int __wrap_process_open_file(struct sigwalk_process *process, const char *name, int flags)
{
    static uint8_t bytes[LARGEST_COPIED_PROGRAM];
    if (strcmp(name, "exe") != 0)
        return __real_process_open_file(process, name, flags);
    int fd = __real_process_open_file(process, name, O_RDONLY);
    ssize_t size = __real_pread(fd, bytes, sizeof bytes, 0);
    if (size < 0 || size == sizeof bytes)
        return fd;
    close(fd);
    fd = memfd_create("program", 0);
    REQUIRE(write(fd, bytes, damage(IN_PROGRAM, bytes, (size_t)size)) >= 0, "cannot copy");
    return fd;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* libFuzzer's record of the edges that ran, which the child must hand back. */
extern uint8_t counters[] __attribute__((weak)), counters_end[] __attribute__((weak));
static uint8_t *shared_counters;

__attribute__((no_sanitize("address"))) static void copy_counters(volatile uint8_t *to,
                                                                  const uint8_t *from)
{
    for (ptrdiff_t i = 0; i < counters_end - counters; i++)
        to[i] = from[i];
}

static pid_t start_target(const char *command)
{
    int input[2], output[2];
    char line[512];
    snprintf(line, sizeof line, "exec %s 2>/dev/null", command);
    REQUIRE(pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0, "no pipe");
    pid_t pid = fork();
    if (pid == 0) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execl("/bin/sh", "sh", "-c", line, NULL);
        _exit(1);
    }
    close(output[1]);
    REQUIRE(read(output[0], line, 1) == 1, "cannot run %s", command);
    return pid;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    for (; target_count < sizeof commands / sizeof *commands; target_count++)
        targets[target_count] = start_target(commands[target_count]);
    shared_counters = mmap(NULL, (size_t)(counters_end - counters) + 1, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return 0;
}

static void walk_thread(struct sigwalk_process *process, int32_t tid)
{
    static struct sigwalk_frame frames[MAX_FRAMES];
    char *text = __real_proc_slurp(proc_open(process->folder, "task/%d/syscall", tid), NULL);
    char *pc = text ? strrchr(text, ' ') : NULL;
    char *sp = pc ? memrchr(text, ' ', (size_t)(pc - text)) : NULL;
    uint64_t words[] = {sp ? strtoull(pc, NULL, 16) : 0, sp ? strtoull(sp, NULL, 16) : 0, 0};
    free(text);
    damage(IN_REGISTER, (uint8_t *)words, sizeof words);
    struct sigwalk_registers registers = {.size = sizeof registers,
                                          .pc = words[0],
                                          .known = 1U << CPU_SP,
                                          .tid = tid,
                                          .thread_pointer = words[2]};
    registers.value[CPU_SP] = words[1];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, MAX_FRAMES);
    if (sigwalk_process_walk(process, &registers, &stack) != 0)
        return;
    REQUIRE(stack.count <= MAX_FRAMES && stack.stop != SIGWALK_STOP_BAD_PLUGIN, "an unsound walk");
    for (const struct sigwalk_frame *frame = frames; frame < frames + stack.count; frame++) {
        const struct sigwalk_module *module = sigwalk_module_get(frame->module);
        REQUIRE(frame->kind != SIGWALK_FRAME_NATIVE || !frame->module ||
                    (module && frame->pc >= module->start && frame->pc <= module->end),
                "a frame lies outside its module");
    }
}

static void walk_target(pid_t pid)
{
    struct sigwalk_process *process;
    if (sigwalk_process_open(pid, &process) != 0)
        return;
    process->description.is_sole = true;
    DIR *threads = proc_list_threads(process->folder);
    int32_t tid;
    for (int i = 0; i < MAX_THREADS && (tid = proc_next_id(threads)); i++)
        walk_thread(process, tid);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    pid_t target = targets[take(&input, 1) % target_count], child = fork();
    if (child == 0) {
        for (; input.size && change_count < MAX_CHANGES; change_count++) {
            struct change *change = &changes[change_count];
            change->place = (uint8_t)(take(&input, 1) % PLACE_COUNT);
            change->effect = (uint8_t)(take(&input, 1) % EFFECT_COUNT);
            change->turn = (uint16_t)(take(&input, 2) % (change->place == IN_MEMORY ? 1024 : 8));
            change->offset = (uint16_t)take(&input, 2);
            change->value = take(&input, 8);
        }
        walk_target(target);
        copy_counters(shared_counters, counters);
        _exit(0);
    }
    int status;
    while (waitpid(child, &status, 0) != child)
        REQUIRE(errno == EINTR, "no child");
    REQUIRE(status == 0, "the walk ended with status %#x", status);
    copy_counters(counters, shared_counters);
    return 0;
}
