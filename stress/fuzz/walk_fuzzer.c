/* Walks from any registers over any stack, through this process's own modules.
 *
 * The input is 8 bytes of choices, the pc, the registers and then the stack. A word whose top byte
 * names a region is an offset into it, so that inputs mean the same wherever things are loaded.
 * With WRITE_SEEDS=FOLDER it writes some of its own stacks there instead. */
#include "fuzzer.h"

#include "cpu.h"
#include "fuzz/handler/trial.h"
#include "scripted_runtime.h"
#include "walk/walker.h"

#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_SIZE = 1 << 16, SEED_STACK_SIZE = 6144, MAX_FRAMES = 256 };
enum { FIRST_TAG = 0xe0, MAX_REGIONS = 31, TAG_SHIFT = 56 };
enum { THROUGH_READER, WITH_BOUNDS, THROUGH_KERNEL, MODE_COUNT };

static struct region {
    uint64_t start, size;
} regions[MAX_REGIONS]; /* the stack, and then the modules */
static size_t region_count = 1;
static const char *seed_folder;

static int add_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size, (void)data;
    struct region region = {UINT64_MAX, 0};
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD && part->p_flags & PF_X)
            region = (struct region){info->dlpi_addr + part->p_vaddr, part->p_memsz};
    regions[region_count++] = region;
    return region_count == MAX_REGIONS;
}

static uint64_t decode(uint64_t word)
{
    uint64_t index = (word >> TAG_SHIFT) - FIRST_TAG;
    return index < region_count ? regions[index].start + (uint32_t)word % (regions[index].size + 64)
                                : word;
}

static void put_encoded(FILE *file, uint64_t word, uint64_t sp)
{
    regions[0] = (struct region){sp - STACK_SIZE + SEED_STACK_SIZE, STACK_SIZE};
    for (uint64_t i = 0; i < region_count; i++)
        if (word - regions[i].start < regions[i].size)
            word = (FIRST_TAG + i) << TAG_SHIFT | (word - regions[i].start);
    fwrite(&word, sizeof word, 1, file);
}

static void write_seed(void)
{
    static int count;
    char path[4096];
    struct cpu_registers registers = {0};
    cpu_capture(&registers);
    uint64_t sp = registers.value[CPU_SP], choices = (uint64_t)count;
    snprintf(path, sizeof path, "%s/stack-%d", seed_folder, count++);
    FILE *file = fopen(path, "wb");
    REQUIRE(file, "cannot write %s", path);
    fwrite(&choices, sizeof choices, 1, file);
    put_encoded(file, registers.pc, sp);
    for (size_t i = 0; i < CPU_REGISTER_COUNT; i++)
        put_encoded(file, registers.value[i], sp);
    for (uint64_t at = sp; at < sp + SEED_STACK_SIZE; at += sizeof at) {
        uint64_t word = 0;
        walk_copy(at, &word, sizeof word);
        put_encoded(file, word, sp);
    }
    fclose(file);
}

static int seed_in_callback(const void *left, const void *right)
{
    write_seed();
    return *(const char *)left - *(const char *)right;
}

static void seed_in_handler(int number)
{
    (void)number;
    write_seed(); /* the signal is raised, so any call is safe */
}

static void *seed_in_thread(void *argument)
{
    write_seed();
    raise(SIGUSR1);
    return argument;
}

static void write_seeds(void)
{
    static char stack[STACK_SIZE];
    char letters[] = "walk";
    pthread_t thread;
    ucontext_t coroutine, back;
    qsort(letters, strlen(letters), 1, seed_in_callback);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = seed_in_handler}, NULL);
    pthread_create(&thread, NULL, seed_in_thread, NULL);
    pthread_join(thread, NULL);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &back;
    makecontext(&coroutine, write_seed, 0);
    swapcontext(&back, &coroutine);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    dl_iterate_phdr(add_module, NULL);
    if ((seed_folder = getenv("WRITE_SEEDS"))) {
        write_seeds();
        _exit(0);
    }
    /* The walker's plain loads are hidden from sanitizers, so pages with no access lie around. */
    char *area = mmap(NULL, 3 * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(area + STACK_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE) == 0, "no stack");
    regions[0] = (struct region){(uint64_t)area + STACK_SIZE, STACK_SIZE};
    REQUIRE(sigwalk_runtime_register(&scripted_runtime) == 0, "no plug-in");
    return 0;
}

static bool read_stack(void *data, uint64_t address, void *buffer, size_t size)
{
    (void)data;
    if (address - regions[0].start > STACK_SIZE || size > regions[0].start + STACK_SIZE - address)
        return false;
    memcpy(buffer, (const void *)address, size);
    return true;
}

/* The stack doubles as machine code, for the readers of code that has no CFI. */
static void follow_code(uint64_t pc, bool in_call, uint64_t sp)
{
    struct cpu_reader code = {read_stack, NULL};
    struct cpu_frame_shape shape;
    uint64_t result;
    cpu_find_landmark(&code, pc);
    cpu_follows_call(&code, pc, &result);
    cpu_shape_from_code(&code, pc, in_call, &shape);
    cpu_frame_pointer_height(&code, pc, pc + 256, &result);
    cpu_call_destination(&code, pc);
    cpu_stub_destination(&code, pc);
    cpu_decode_jump(&code, pc, &(struct cpu_jump){0});
    struct cpu_registers registers = {.pc = pc, .known = ~0U};
    for (size_t i = 0; i < CPU_REGISTER_COUNT; i++)
        registers.value[i] = sp + 8 * i;
    cpu_guess_return_slot(&code, &code, &registers, 256);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct sigwalk_frame frames[MAX_FRAMES];
    struct input input = {data, size};
    uint64_t mode = take(&input, 1) % MODE_COUNT, code_offset = take(&input, 2);
    struct trial trial = {.live = mode != THROUGH_READER};
    trial.capacity = MAX_FRAMES - (uint32_t)take(&input, 1);
    trial.registers.size = sizeof trial.registers;
    trial.registers.known = ~(uint32_t)take(&input, 4) | 1U << CPU_SP;
    trial.registers.pc = decode(take(&input, 8));
    for (size_t i = 0; i < CPU_REGISTER_COUNT; i++)
        trial.registers.value[i] = decode(take(&input, 8));
    uint64_t end = regions[0].start + STACK_SIZE, low = end - SEED_STACK_SIZE;
    for (uint64_t *word = (uint64_t *)low; word < (uint64_t *)end; word++)
        *word = decode(take(&input, 8));
    if (mode == WITH_BOUNDS) {
        trial.stack_low = regions[0].start;
        trial.stack_high = end;
    }

    struct sigwalk_reader reader = {sizeof reader, read_stack, NULL};
    struct sigwalk_stack stack;
    script_misbehaved = false;
    enum verdict verdict = trial_run(&trial, &reader, frames + MAX_FRAMES, &stack);
    if (script_misbehaved && stack.stop == SIGWALK_STOP_BAD_PLUGIN)
        verdict = VERDICT_SOUND;
    REQUIRE(verdict == VERDICT_SOUND, "the walk %s", verdict_text(verdict));
    follow_code(low + code_offset / 2 % SEED_STACK_SIZE, code_offset & 1, low);
    return 0;
}
