#ifndef CPU_SIGNAL_STACK_H
#define CPU_SIGNAL_STACK_H

/* Calls function(argument) with the stack pointer at `top`, which is 16-byte aligned. */
void cpu_call_on_stack(void (*function)(void *), void *argument, void *top);

#endif
