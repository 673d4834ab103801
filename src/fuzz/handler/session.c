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
    struct workshop *workshop = data;
    struct sigwalk_stack stack;
    enum verdict verdict = mutator_run(&workshop->mutator, workshop->frames_end, &stack);
    if (verdict == VERDICT_SOUND)
        workshop->stops[stack.stop]++;
    workshop->task.progress++;
    return verdict;
}

/* After a failure, the mutator is left as the failing walk saw it. */
static enum verdict walk_mutations(void *data)
{
    struct workshop *workshop = data;
    struct mutator *mutator = &workshop->mutator;
    enum verdict verdict = mutator_survey(mutator, workshop->frames_end);
    for (uint64_t i = 0; verdict == VERDICT_SOUND && i < fuzz_session.mutations; i++) {
        mutator_undo(mutator);
        uint64_t plan = next_random(&workshop->random);
        mutator->trial.live = plan % LIVE_ONE_IN == 0;
        /* Half have one change, a quarter two, and so on. */
        for (int more = __builtin_ctzll(plan >> 32 | 1 << (MAX_MUTATIONS - 1)); more >= 0; more--) {
            uint32_t choice = (uint32_t)next_random(&workshop->random);
            mutator_apply(mutator, choice, next_random(&workshop->random));
        }
        verdict = walk_once(workshop);
    }
    return verdict;
}

/* Returns whether this is the run's first finding. */
static bool run_and_count(struct workshop *workshop, enum verdict (*body)(void *))
{
    struct tally *tally = fuzz_session.tally;
    memset(workshop->stops, 0, sizeof workshop->stops);
    int result = task_run(&workshop->task, body, workshop);
    for (size_t i = 0; i < STOP_REASON_COUNT; i++)
        tally->stops[i] += workshop->stops[i];
    if (result < 0)
        tally->task_error = -result;
    if (result <= VERDICT_SOUND || atomic_exchange(&tally->ended, true))
        return false;
    tally->signal = workshop->task.signal;
    tally->verdict = (enum verdict)result;
    return true;
}

static void save_case(struct workshop *workshop)
{
    struct trial *trial = &workshop->mutator.trial;
    if (trial->live) { /* walk it again over the image, to gather the pages that it reads */
        trial->live = false;
        task_run(&workshop->task, walk_once, workshop);
        trial->live = true;
    }
    struct tally *tally = fuzz_session.tally;
    tally->save_error = -case_save(tally->case_path, &workshop->mutator, true);
}

static struct workshop *claim_workshop(size_t among)
{
    int32_t pid = (int32_t)cpu_syscall(SYS_getpid, 0, 0, 0, 0, 0, 0);
    for (size_t i = 0; i < among && !fuzz_session.tally->ended; i++)
        if (atomic_exchange(&fuzz_session.workshops[i]->owner, pid) != pid)
            return fuzz_session.workshops[i];
    return NULL;
}

void fuzz_on_sample(const void *ucontext, int32_t tid)
{
    struct workshop *workshop = claim_workshop(WORKSHOP_COUNT);
    if (!workshop)
        return;
    int host_errno = errno;
    struct trial *trial = &workshop->mutator.trial;
    *trial =
        (struct trial){.registers.size = sizeof trial->registers, .capacity = TRIAL_MAX_FRAMES};
    sigwalk_registers_from_context(ucontext, &trial->registers);
    trial->registers.tid = tid;
    image_clear(&workshop->mutator.image, true);
    uint64_t signal_number = fuzz_session.tally->signals++;
    workshop->random = fuzz_session.seed ^ next_random(&signal_number);
    if (run_and_count(workshop, walk_mutations))
        save_case(workshop);
    workshop->owner = 0;
    errno = host_errno;
}

void fuzz_replay(const void *ucontext, int32_t tid)
{
    (void)ucontext, (void)tid;
    struct workshop *workshop = claim_workshop(1);
    if (!workshop)
        return;
    int host_errno = errno;
    fuzz_session.tally->signals++;
    run_and_count(workshop, walk_once);
    workshop->owner = 0;
    errno = host_errno;
}
