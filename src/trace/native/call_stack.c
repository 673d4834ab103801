#include "trace/native/call_stack.h"

#include "walk/walker.h"

static struct open_call *top(struct call_stack *stack)
{
    return &stack->calls[stack->depth - 1];
}

static void arrive(struct open_call *call, struct tally *tally, uint64_t function)
{
    call->function = function;
    call->in_linkage = cpu_is_linkage_stub(function);
    if (!call->in_linkage)
        tally_call(tally, call->context, function);
}

void call_stack_enter(struct call_stack *stack, struct tally *tally, int32_t tid, uint64_t root,
                      uint64_t sp)
{
    stack->depth = 1;
    stack->was_too_deep = false;
    stack->calls[0] = (struct open_call){sp, root, tally_thread(tally, tid), false};
    tally_call(tally, stack->calls[0].context, root);
}

static void push(struct call_stack *stack, struct tally *tally, const struct cpu_step *step)
{
    if (stack->depth == MAX_TRACE_DEPTH) {
        stack->was_too_deep = true;
        tally_call(tally, top(stack)->context, step->next_pc);
        return;
    }
    site_id context = tally_context(tally, top(stack)->context, step->end);
    stack->calls[stack->depth++] = (struct open_call){.slot = step->sp, .context = context};
    arrive(top(stack), tally, step->next_pc);
}

/* A jump made with the frame gone, to the start of another function or to a PLT entry. */
static bool is_tail_call(const struct cpu_step *step)
{
    uint64_t function = walk_function_start(step->next_pc);
    return function != walk_function_start(step->pc) &&
           (function == step->next_pc || cpu_is_linkage_stub(step->next_pc));
}

static void follow_tail_call(struct call_stack *stack, struct tally *tally,
                             const struct cpu_step *step)
{
    /* Functions that jump to each other for ever must not deepen the stack. */
    for (size_t depth = stack->depth; depth && stack->calls[depth - 1].slot == step->sp; depth--)
        if (stack->calls[depth - 1].function == step->next_pc) {
            stack->depth = depth;
            tally_call(tally, top(stack)->context, step->next_pc);
            return;
        }
    push(stack, tally, step);
}

/* Until it is bound, a PLT entry jumps to more of the PLT, which starts no function. */
static bool is_unbound(const struct cpu_step *step)
{
    uint64_t function = walk_function_start(step->next_pc);
    return step->next_pc == step->end || (function && function != step->next_pc);
}

void call_stack_follow(struct call_stack *stack, struct tally *tally, const struct cpu_step *step)
{
    tally_instruction(tally, top(stack)->context, step->pc);
    if (step->kind == CPU_STEP_CALL) {
        push(stack, tally, step);
        return;
    }
    /* longjmp and exceptions leave many frames at once, and end in one of these two. */
    if (step->kind == CPU_STEP_RETURN || step->kind == CPU_STEP_INDIRECT_JUMP)
        while (stack->depth && step->sp > top(stack)->slot)
            stack->depth--;
    bool jumped = step->kind == CPU_STEP_INDIRECT_JUMP ||
                  (step->kind == CPU_STEP_JUMP && step->next_pc != step->end);
    if (!stack->depth || !jumped || step->sp != top(stack)->slot)
        return;
    if (top(stack)->in_linkage && !is_unbound(step))
        arrive(top(stack), tally, step->next_pc);
    else if (!top(stack)->in_linkage && is_tail_call(step))
        follow_tail_call(stack, tally, step);
}
