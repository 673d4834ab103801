#include "fuzz/handler/session.h"

#include "cpu.h"
#include "fuzz/handler/case_file.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

/* Walks of the process itself cost system calls, so they are few. */
enum { LIVE_ONE_IN = 32 };

struct fuzz_session fuzz_session;

/* SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static enum verdict walk_once(void *data)
{
    struct workspace *workspace = data;
    struct sigwalk_stack stack;
    enum verdict verdict = mutator_run(&workspace->mutator, workspace->frames_end, &stack);
    if (verdict == VERDICT_SOUND)
        workspace->stops[stack.stop]++;
    workspace->task.progress++;
    return verdict;
}

/* After a failure, the mutator is left as the failing walk saw it. */
static enum verdict walk_mutations(void *data)
{
    struct workspace *workspace = data;
    struct mutator *mutator = &workspace->mutator;
    enum verdict verdict = mutator_survey(mutator, workspace->frames_end);
    for (uint64_t i = 0; verdict == VERDICT_SOUND && i < fuzz_session.mutations; i++) {
        mutator_undo(mutator);
        uint64_t plan = next_random(&workspace->random);
        mutator->trial.live = plan % LIVE_ONE_IN == 0;
        /* Half of the walks get one mutation, a quarter get two, and so on. */
        for (int more = __builtin_ctzll(plan >> 32 | 1 << (MAX_MUTATIONS - 1)); more >= 0; more--) {
            uint32_t choice = (uint32_t)next_random(&workspace->random);
            mutator_apply(mutator, choice, next_random(&workspace->random));
        }
        verdict = walk_once(workspace);
    }
    return verdict;
}

/* The walk that was saved came after a whole one, which had filled the walker's caches. */
static enum verdict walk_saved(void *data)
{
    struct workspace *workspace = data;
    struct trial *trial = &workspace->mutator.trial, saved = *trial;
    struct sigwalk_stack stack;
    trial->capacity = TRIAL_MAX_FRAMES;
    enum verdict verdict = mutator_run(&workspace->mutator, workspace->frames_end, &stack);
    *trial = saved;
    return verdict == VERDICT_SOUND ? walk_once(workspace) : verdict;
}

/* Returns whether this is the run's first finding. */
static bool run_and_count(struct workspace *workspace, enum verdict (*body)(void *))
{
    struct tally *tally = fuzz_session.tally;
    memset(workspace->stops, 0, sizeof workspace->stops);
    int result = task_run(&workspace->task, body, workspace);
    for (size_t i = 0; i < STOP_REASON_COUNT; i++)
        tally->stops[i] += workspace->stops[i];
    if (result < 0)
        tally->task_error = -result;
    if (result <= VERDICT_SOUND || atomic_exchange(&tally->ended, true))
        return false;
    tally->signal = workspace->task.signal;
    tally->verdict = (enum verdict)result;
    return true;
}

static void save_case(struct workspace *workspace)
{
    struct trial *trial = &workspace->mutator.trial;
    if (trial->live) { /* walk it again over the image, to gather the pages that it reads */
        trial->live = false;
        task_run(&workspace->task, walk_once, workspace);
        trial->live = true;
    }
    struct tally *tally = fuzz_session.tally;
    tally->save_error = -case_save(tally->case_path, &workspace->mutator, true);
}

static struct workspace *claim_workspace(size_t among)
{
    int32_t pid = (int32_t)cpu_syscall(SYS_getpid, 0, 0, 0, 0, 0, 0);
    for (size_t i = 0; i < among && !fuzz_session.tally->ended; i++)
        if (atomic_exchange(&fuzz_session.workspaces[i]->owner, pid) != pid)
            return fuzz_session.workspaces[i];
    return NULL;
}

void fuzz_on_sample(const void *ucontext, int32_t tid)
{
    struct workspace *workspace = claim_workspace(WORKSPACE_COUNT);
    if (!workspace)
        return;
    int host_errno = errno;
    struct trial *trial = &workspace->mutator.trial;
    *trial =
        (struct trial){.registers.size = sizeof trial->registers, .capacity = TRIAL_MAX_FRAMES};
    sigwalk_registers_from_context(ucontext, &trial->registers);
    trial->registers.tid = tid;
    trial->registers.thread_pointer = cpu_thread_pointer();
    image_clear(&workspace->mutator.image, true);
    uint64_t signal_number = fuzz_session.tally->signals++;
    workspace->random = fuzz_session.seed ^ next_random(&signal_number);
    if (run_and_count(workspace, walk_mutations))
        save_case(workspace);
    workspace->owner = 0;
    errno = host_errno;
}

void fuzz_replay(const void *ucontext, int32_t tid)
{
    (void)ucontext, (void)tid;
    struct workspace *workspace = claim_workspace(1);
    if (!workspace)
        return;
    int host_errno = errno;
    fuzz_session.tally->signals++;
    run_and_count(workspace, walk_saved);
    workspace->owner = 0;
    errno = host_errno;
}
