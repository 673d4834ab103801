/* A JVM agent that walks the stack after every instruction between Steps.start() and Steps.stop(),
 * and writes down the calls and returns that the walks imply. It prints its counts at exit. */
#include "cpu_step.h"

#include <sigwalk/hotspot.h>
#include <sigwalk/walk.h>

#include <jni.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FRAMES = 256, MAX_DEPTH = 16, MAX_SHOWN = 20 };

static struct {
    char text[8192];
    size_t length;
    uint32_t open[MAX_DEPTH];
    size_t depth;
} tour;
static long steps, in_generated_code, truncated, wrong;
static bool verbose;
static volatile bool stepping;

static void note(const char *text)
{
    size_t length = strlen(text);
    if (tour.length + length < sizeof tour.text) {
        memcpy(tour.text + tour.length, text, length + 1);
        tour.length += length;
    }
}

static void show(const char *what, const struct sigwalk_stack *stack)
{
    fprintf(stderr, "%s (%s):", what, sigwalk_stop_name(stack->stop));
    for (size_t i = 0; i < stack->count && i < 8; i++) {
        const struct sigwalk_frame *frame = &stack->frames[i];
        fprintf(stderr, " %s@%lx",
                frame->kind == SIGWALK_FRAME_NATIVE ? "C" : sigwalk_name_get(frame->name)->method,
                frame->pc);
    }
    fputs(" code:", stderr);
    for (int i = 0; stack->count && i < 24; i++)
        fprintf(stderr, " %02x", ((const uint8_t *)stack->frames[0].pc)[i]);
    fputc('\n', stderr);
}

static void follow(const struct sigwalk_stack *stack)
{
    uint32_t now[MAX_DEPTH];
    size_t depth = 0, drivers = 0, same = 0;
    for (size_t i = stack->count; i-- > 0;) {
        if (stack->frames[i].kind < SIGWALK_FRAME_INTERPRETED)
            continue;
        const struct sigwalk_name *name = sigwalk_name_get(stack->frames[i].name);
        drivers += strcmp(name->method, "main") == 0 || strcmp(name->method, "stepped") == 0;
        if (strncmp(name->holder, "Steps$Tour", strlen("Steps$Tour")) == 0 && depth < MAX_DEPTH)
            now[depth++] = stack->frames[i].name;
    }
    if (drivers != 2 && wrong++ < MAX_SHOWN)
        show("wrong", stack);
    while (same < depth && same < tour.depth && now[same] == tour.open[same])
        same++;
    if (verbose && (same != depth || same != tour.depth))
        show("change", stack);
    for (; tour.depth > same; tour.depth--)
        note(")");
    for (; tour.depth < depth; tour.depth++) {
        tour.open[tour.depth] = now[tour.depth];
        note("(");
        note(sigwalk_name_get(now[tour.depth])->method);
    }
}

static bool before_step(struct cpu_stepper *stepper, void *context, long system_call)
{
    (void)stepper, (void)system_call;
    static struct sigwalk_frame frames[MAX_FRAMES];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, MAX_FRAMES);
    sigwalk_walk_context(context, &stack);
    steps++;
    in_generated_code += stack.count && frames[0].kind != SIGWALK_FRAME_NATIVE;
    if (stack.stop == SIGWALK_STOP_ROOT)
        follow(&stack);
    else if (truncated++ < MAX_SHOWN)
        show("truncated", &stack);
    return stepping;
}

static void after_step(struct cpu_stepper *stepper, const struct cpu_step *step)
{
    (void)stepper, (void)step;
}

static void on_trap(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    static struct cpu_stepper stepper = {.before = before_step, .after = after_step};
    if (cpu_is_step_trap(info, context))
        cpu_stepper_continue(&stepper, context);
    else
        cpu_stepper_start(&stepper, context);
}

JNIEXPORT void JNICALL Java_Steps_start(JNIEnv *jni, jclass class)
{
    (void)jni, (void)class;
    tour.length = 0;
    stepping = true;
    cpu_trap();
}

JNIEXPORT jstring JNICALL Java_Steps_stop(JNIEnv *jni, jclass class)
{
    (void)class;
    stepping = false;
    return (*jni)->NewStringUTF(jni, tour.text);
}

static void print_counts(void)
{
    printf("{\"steps\": %ld, \"generated\": %ld, \"truncated\": %ld, \"wrong\": %ld}\n", steps,
           in_generated_code, truncated, wrong);
}

/* The option "verbose" shows each walk that adds a call or a return. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)vm, (void)reserved;
    verbose = options && strcmp(options, "verbose") == 0;
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    return sigwalk_hotspot_attach() || atexit(print_counts);
}
