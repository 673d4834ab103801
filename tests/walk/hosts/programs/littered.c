/* usage: littered pointers|stub|decoys
 * Works in code with no CFI, above the frames of calls that have ended. */
#include "work.h"

#include <sigwalk/walk.h>
#include <string.h>

/* Neither touches its large frame, nor shows the way to its return. The second does what another
 * language's runtime does to enter its own code. */
void realigns(long rounds), enters_runtime(long rounds);
__asm__(
    ".text\n"
    ".globl realigns; .type realigns, @function; realigns: push %rbx; push %rbp;"
    "mov %rsp, %rbx; sub $30000, %rsp; and $-4096, %rsp; mov %rdi, %rbp; 1: dec %rbp; jnz 1b;"
    ".fill 2000, 1, 0x90; mov %rbx, %rsp; pop %rbp; pop %rbx; ret; .size realigns, . - realigns\n"
    "enters_runtime: .cfi_startproc; push %rbp; sub $16384, %rsp; .cfi_def_cfa_offset 16400;"
    "lea foreign(%rip), %rax; jmp *%rax; 2: add $16384, %rsp; pop %rbp; ret; .cfi_endproc\n"
    ".globl foreign; .type foreign, @function; foreign: mov %rdi, %rbp; 1: dec %rbp; jnz 1b;"
    "lea 2b(%rip), %rax; jmp *%rax; ud2; .size foreign, . - foreign");

static void (*volatile kernel)(long) = realigns;
static void *filler;

static int compare(const void *left, const void *right)
{
    return *(const char *)left - *(const char *)right;
}

APART static void litter(void)
{
    char text[] = "litter";
    qsort(text, strlen(text), 1, compare);
    filler = __builtin_return_address(0);
}

static void (*volatile sibling)(void) = litter;

APART static void through_pointers(void)
{
    while (has_time_left()) {
        sibling();
        kernel(1000000);
    }
}

APART static void through_stub(void)
{
    while (has_time_left()) {
        litter();
        enters_runtime(1000000);
    }
}

/* Every word is a return address, and none leads to a root. */
APART static void among_decoys(void)
{
    enum { COUNT = 40000 };
    void *volatile decoys[COUNT];
    litter();
    for (size_t i = 0; i < COUNT; i++)
        decoys[i] = filler;
    struct sigwalk_frame frames[16];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, 16);
    struct sigwalk_registers registers = {
        .size = sizeof registers, .pc = (uint64_t)realigns + 32, .known = 1 << 7};
    registers.value[7] = (uint64_t)decoys;
    sigwalk_walk_registers(&registers, NULL, &stack);
    printf("%zu %s\n", stack.count, sigwalk_stop_name(stack.stop));
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    if (!strcmp(arguments[1], "pointers"))
        through_pointers();
    else if (!strcmp(arguments[1], "stub"))
        through_stub();
    else
        among_decoys();
    return 0;
}
