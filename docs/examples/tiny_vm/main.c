/* Prints two mixed stacks. Given a file name, it then profiles the script into that capture. */
#include "vm.h"

#include <sigwalk/sigwalk.h>
#include <stdio.h>
#include <time.h>

static bool is_printing = true;

void print_stack(void);
void print_stack(void)
{
    struct sigwalk_frame frames[64];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, 64);
    if (!is_printing)
        return;
    sigwalk_walk_self(&stack);
    printf("%s", sigwalk_stop_name(stack.stop));
    for (size_t i = stack.count; i-- > 0;) {
        if (frames[i].kind == SIGWALK_FRAME_NATIVE)
            printf(" C");
        else
            printf(" %s:%s@%d",
                   frames[i].kind == SIGWALK_FRAME_INTERPRETED ? "interpreted" : "compiled",
                   sigwalk_name_get(frames[i].name)->method, frames[i].position);
        if (frames[i].flags & SIGWALK_FRAME_GUESSED)
            printf("?");
    }
    printf("\n");
}

/* Assembly with no CFI and no frame pointer. Only the anchor gets a walk past it. */
void opaque(void);
__asm__(".text; .type opaque, @function; opaque:"
        "push %rbx; push %rbp; xor %ebp, %ebp; mov %rsp, %rbx; and $-64, %rsp; call print_stack;"
        "mov %rbx, %rsp; pop %rbp; pop %rbx; ret; .size opaque, . - opaque");

enum { START, OUTER, INNER, LEAF, METHODS };

static const struct method script[METHODS] = {
    [START] = {"start", false, {{OP_CALL, OUTER, NULL}}},
    [OUTER] = {"outer", true, {{OP_CALL, INNER, NULL}}},
    [INNER] = {"inner", false, {{OP_NATIVE, 0, print_stack}, {OP_CALL, LEAF, NULL}}},
    [LEAF] = {"leaf", true, {{OP_NATIVE, 0, opaque}}},
};

int main(int count, char **arguments)
{
    static struct vm vm;
    if (vm_create(&vm, script, METHODS) != 0 || vm_register_plugin(&vm) != 0)
        return 1;
    vm_call(&vm, START);
    if (count < 2)
        return 0;

    is_printing = false;
    struct sigwalk_config config = {
        .size = sizeof config, .file = arguments[1], .interval_ns = 4000000};
    if (sigwalk_start(&config) != 0)
        return 1;
    while (clock() < 2 * CLOCKS_PER_SEC)
        for (int i = 0; i < 10000; i++)
            vm_call(&vm, START);
    return sigwalk_stop() != 0;
}
