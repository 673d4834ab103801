/* Starting a signal's handler on another stack than the one that the kernel chose. */
#ifndef CPU_SIGNAL_FRAME_H
#define CPU_SIGNAL_FRAME_H

#include <signal.h>
#include <stdint.h>
#include <ucontext.h>

/* A frame may move by any multiple of this. */
enum { CPU_SIGNAL_FRAME_ALIGNMENT = 64 };

struct cpu_delivery {
    uintptr_t handler;
    intptr_t shift; /* by which the frame has moved */
};

/* A handler that passes the signal and its own first stack pointer, where the kernel's frame
 * starts, to cpu_delivery_chooser. It then jumps to the chosen handler, and leaves no frame. */
void cpu_delivery_entry(int signo, siginfo_t *info, void *ucontext);
extern struct cpu_delivery (*_Atomic cpu_delivery_chooser)(int signo, char *frame)
    __attribute__((visibility("hidden")));

ucontext_t *cpu_context_in_frame(char *frame);

/* The interrupted code's stack pointer. */
uintptr_t cpu_interrupted_sp(const ucontext_t *context);

/* For a context that was interrupted at cpu_delivery_entry(): its signal, and making it resume as
 * if that function had run. */
int cpu_interrupted_signal(const ucontext_t *context);
void cpu_resume_in_handler(ucontext_t *context, struct cpu_delivery delivery);

/* Mends the pointers that a copied frame has into itself. */
void cpu_rebase_context(ucontext_t *copy, intptr_t shift);

#endif
