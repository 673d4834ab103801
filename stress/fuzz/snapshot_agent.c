/* Saves samples as PREFIX-N.case, for the runtimes' fuzzers. The first also holds the modules. A
 * JVM loads it by -agentpath:libsnapshot_agent.so=PREFIX, and the others by preload, with
 * GO_SNAPSHOTS=PREFIX, PYTHON_SNAPSHOTS=PREFIX or V8_SNAPSHOTS=PREFIX. */
#include "cpu.h"
#include "fuzz/handler/case_file.h"
#include "runtimes/hotspot/attach.h"
#include "sampler/sampler.h"

#include <sigwalk/cpython.h>
#include <sigwalk/go.h>
#include <sigwalk/v8.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_SAVED = 16, STRAY_WALKS = 200 };

static char prefix[PATH_MAX];
static struct mutator mutator;
static struct sigwalk_frame frames[TRIAL_MAX_FRAMES];

static bool has_runtime_frame(void)
{
    struct sigwalk_stack stack;
    mutator_run(&mutator, frames + TRIAL_MAX_FRAMES, &stack);
    for (size_t i = 0; i < stack.count; i++)
        if (stack.frames[i].kind != SIGWALK_FRAME_NATIVE)
            return true;
    return false;
}

/* Takes in some of the pages that a damaged walk strays to. */
static void widen_image(void)
{
    struct sigwalk_stack stack;
    for (uint64_t i = 0, noise = 1; i < STRAY_WALKS; i++) {
        noise = noise * 6364136223846793005 + 1442695040888963407;
        mutator_apply(&mutator, (uint32_t)(noise >> 32), noise >> 8);
        mutator_run(&mutator, frames + TRIAL_MAX_FRAMES, &stack);
        mutator_undo(&mutator);
    }
}

static void save_sample(const void *ucontext, int32_t tid)
{
    static atomic_bool busy;
    static atomic_uint signals;
    static unsigned saved;
    char path[PATH_MAX + 16];
    /* Saving can outlast the interval, and then the thread would do nothing else. */
    if (signals++ % 3 || atomic_exchange(&busy, true))
        return;
    mutator.trial = (struct trial){.registers.size = sizeof(struct sigwalk_registers),
                                   .capacity = TRIAL_MAX_FRAMES};
    sigwalk_registers_from_context(ucontext, &mutator.trial.registers);
    mutator.trial.registers.tid = tid;
    mutator.trial.registers.thread_pointer = cpu_thread_pointer();
    image_clear(&mutator.image, true);
    mutator_survey(&mutator, frames + TRIAL_MAX_FRAMES);
    mutator_undo(&mutator);
    if (has_runtime_frame()) {
        widen_image();
        /* Later samples replace earlier ones, so that compiled code gets its share. */
        snprintf(path, sizeof path, "%s-%02u.case", prefix, saved ? 1 + saved % MAX_SAVED : 0);
        case_save(path, &mutator, saved++ == 0);
    }
    busy = false;
}

static void discard(const struct sigwalk_sample *sample, void *data)
{
    (void)sample, (void)data;
}

static int start_saving(const char *wanted_prefix, const char *options)
{
    snprintf(prefix, sizeof prefix, "%s", wanted_prefix);
    sampler_set_hook(save_sample);
    return sigwalk_start(&(struct sigwalk_config){
        .size = sizeof(struct sigwalk_config), .callback = discard, .options = options});
}

int Agent_OnLoad(void *vm, const char *options, void *reserved)
{
    (void)vm, (void)reserved;
    char problem[256];
    return hotspot_attach(problem, sizeof problem) || start_saving(options, NULL);
}

/* Go replaces every handler as it starts, so ours must come after. No signal looks free by then. */
static void *start_after_go(void *wanted_prefix)
{
    usleep(300000);
    if (sigwalk_go_attach() || start_saving(wanted_prefix, "signal=59"))
        abort();
    return NULL;
}

__attribute__((constructor)) static void start_in_go(void)
{
    pthread_t thread;
    char *wanted_prefix = getenv("GO_SNAPSHOTS");
    if (wanted_prefix)
        pthread_create(&thread, NULL, start_after_go, wanted_prefix);
}

static void start_if_asked(const char *variable, int (*attach)(void))
{
    const char *wanted_prefix = getenv(variable);
    if (wanted_prefix && (attach() || start_saving(wanted_prefix, NULL)))
        abort();
}

__attribute__((constructor)) static void start_in_python_or_node(void)
{
    start_if_asked("PYTHON_SNAPSHOTS", sigwalk_cpython_attach);
    start_if_asked("V8_SNAPSHOTS", sigwalk_v8_attach);
}
