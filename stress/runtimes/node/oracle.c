/* The native half of oracle.js: a Node add-on that walks its thread, when it is called and at
 * random instants. A walk is a line of text: why it ended, and then the frames that are not native.
 */
#include <signal.h>
#include <sigwalk/sigwalk.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FRAMES = 1024, LONGEST_WALK = 1 << 20, GAP_NS = 250000 };

/* Node-API is stable, so its headers need not be installed. */
typedef void *addon_function(void *env, void *call);
int napi_create_string_utf8(void *env, const char *text, size_t size, void **result);
int napi_create_function(void *env, const char *name, size_t size, addon_function *function,
                         void *data, void **result);
int napi_set_named_property(void *env, void *object, const char *name, void *value);
void *napi_register_module_v1(void *env, void *exports);

struct walks {
    struct sigwalk_frame frames[MAX_FRAMES];
    size_t size;
    char text[16 * LONGEST_WALK];
};

static struct walks called, sampled;
static timer_t timer;

static void describe(const struct sigwalk_stack *stack, struct walks *walks)
{
    char *next = walks->text + walks->size;
    next += sprintf(next, "%s", sigwalk_stop_name(stack->stop));
    for (size_t i = 0; i < stack->count; i++) {
        const struct sigwalk_frame *frame = &stack->frames[i];
        const struct sigwalk_name *name =
            frame->kind == SIGWALK_FRAME_NATIVE ? NULL : sigwalk_name_get(frame->name);
        if (name || frame->flags & SIGWALK_FRAME_GUESSED)
            next += sprintf(next, "\t%d|%d|%u|%s|%s", frame->kind, frame->flags, frame->line,
                            name ? name->method : "", name ? name->file : "");
    }
    *next++ = '\n';
    walks->size = (size_t)(next - walks->text);
}

static void *take(void *env, struct walks *walks)
{
    void *text = NULL;
    napi_create_string_utf8(env, walks->text, walks->size, &text);
    walks->size = 0;
    return text;
}

static void *walk(void *env, void *call)
{
    (void)call;
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(called.frames, MAX_FRAMES);
    sigwalk_walk_self(&stack);
    describe(&stack, &called);
    return take(env, &called);
}

static void arm_timer(void)
{
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = GAP_NS}, NULL);
}

static void sample(int signal, siginfo_t *info, void *ucontext)
{
    (void)signal, (void)info;
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(sampled.frames, MAX_FRAMES);
    if (sampled.size + LONGEST_WALK > sizeof sampled.text)
        return;
    sigwalk_walk_context(ucontext, &stack);
    describe(&stack, &sampled);
    arm_timer();
}

static void *start(void *env, void *call)
{
    (void)env, (void)call;
    struct sigaction action = {.sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event._sigev_un._tid = gettid();
    if (sigaction(SIGVTALRM, &action, NULL) || timer_create(CLOCK_MONOTONIC, &event, &timer))
        abort();
    arm_timer();
    return NULL;
}

static void *stop(void *env, void *call)
{
    (void)call;
    timer_delete(timer);
    return take(env, &sampled);
}

static void export_function(void *env, void *exports, const char *name, addon_function *function)
{
    void *value;
    if (napi_create_function(env, name, SIZE_MAX, function, NULL, &value) ||
        napi_set_named_property(env, exports, name, value))
        abort();
}

__attribute__((visibility("default"))) void *napi_register_module_v1(void *env, void *exports)
{
    if (sigwalk_v8_attach())
        abort();
    export_function(env, exports, "walk", walk);
    export_function(env, exports, "start", start);
    export_function(env, exports, "stop", stop);
    return exports;
}
