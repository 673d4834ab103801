#define UNW_LOCAL_ONLY
#include "verdict.h"

#include "oracle.h"
#include "walk/walker.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define QUOTED(name) #name
#define SYMBOL_OF(name) QUOTED(name)

enum verdict { RIGHT, TRUNCATED, WRONG, VERDICTS };
enum { MAX_DOUBTS = 1024, MAX_FINDINGS = 256 };

struct doubt {
    struct pcs truth, ours, theirs;
};

struct finding {
    uint64_t function, example, count;
    const char *kind;
};

static uint64_t ours[VERDICTS], theirs[VERDICTS], guessed, wrong_guesses, cfi_faults, checked;
static struct doubt doubts[MAX_DOUBTS];
static struct finding findings[MAX_FINDINGS];
static size_t doubt_count, finding_count;

static __typeof__(unw_init_local2) *peer_init;
static __typeof__(unw_step) *peer_step;
static __typeof__(unw_get_reg) *peer_register;

/* Linked, libunwind would take over the workload's exceptions from libgcc. */
void verdict_set_up(void)
{
    void *peer = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    if (!peer) {
        (void)fprintf(stderr, "oracle: %s\n", dlerror());
        exit(2);
    }
    peer_init = dlsym(peer, SYMBOL_OF(unw_init_local2));
    peer_step = dlsym(peer, SYMBOL_OF(unw_step));
    peer_register = dlsym(peer, SYMBOL_OF(unw_get_reg));
}

static bool is_peer_left_out;

void oracle_leave_out_peer(void)
{
    is_peer_left_out = true;
}

static void walk_with_peer(void *ucontext, struct pcs *walk)
{
    unw_cursor_t cursor;
    ucontext_t copy = *(ucontext_t *)ucontext;
    int result = peer_init(&cursor, &copy, UNW_INIT_SIGNAL_FRAME) ? -1 : 1;
    for (walk->count = 0; result > 0 && walk->count < MAX_DEPTH; result = peer_step(&cursor))
        peer_register(&cursor, UNW_REG_IP, &walk->pc[walk->count++]);
    walk->is_complete = result == 0;
}

static void walk_with_ours(void *ucontext, struct pcs *walk)
{
    struct sigwalk_frame frames[MAX_DEPTH];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, MAX_DEPTH);
    sigwalk_walk_context(ucontext, &stack);
    for (walk->count = walk->sure_count = 0; walk->count < stack.count; walk->count++) {
        walk->pc[walk->count] = frames[walk->count].pc;
        if (walk->sure_count == walk->count && !(frames[walk->count].flags & SIGWALK_FRAME_GUESSED))
            walk->sure_count++;
    }
    walk->is_complete = stack.stop == SIGWALK_STOP_ROOT;
    guessed += walk->sure_count < walk->count;
}

static size_t shared_frames(const struct pcs *left, const struct pcs *right)
{
    size_t count = 0;
    while (count < left->count && count < right->count && left->pc[count] == right->pc[count])
        count++;
    return count;
}

static enum verdict compare(const struct pcs *walk, const struct pcs *truth)
{
    if (shared_frames(walk, truth) < walk->count)
        return WRONG;
    if (!walk->is_complete)
        return TRUNCATED;
    return walk->count == truth->count ? RIGHT : WRONG;
}

/* libunwind also reports an end when it has only lost its way, so a short walk is not held wrong.
 */
static enum verdict judge(const struct pcs *walk, const struct pcs *truth,
                          const struct pcs *resumed, bool is_peer)
{
    enum verdict verdict = compare(walk, truth);
    if (verdict == WRONG && resumed) {
        struct pcs other = {.pc = {truth->pc[0]}, .count = resumed->count + 1};
        memcpy(other.pc + 1, resumed->pc, (MAX_DEPTH - 1) * sizeof other.pc[0]);
        verdict = compare(walk, &other);
    }
    return is_peer && verdict == WRONG && shared_frames(walk, truth) == walk->count ? TRUNCATED
                                                                                    : verdict;
}

static void add_finding(uint64_t pc, const char *kind)
{
    uint64_t function = walk_function_start(pc);
    size_t i = 0;
    function = function ? function : pc;
    while (i < finding_count && (findings[i].function != function || findings[i].kind != kind))
        i++;
    if (i == finding_count && i < MAX_FINDINGS)
        findings[finding_count++] = (struct finding){function, pc, 0, kind};
    if (i < finding_count)
        findings[i].count++;
}

void verdict_settle(const struct pcs *resumed)
{
    for (const struct doubt *doubt = doubts; doubt < doubts + doubt_count; doubt++) {
        enum verdict verdict = judge(&doubt->ours, &doubt->truth, resumed, false);
        ours[verdict]++;
        theirs[judge(&doubt->theirs, &doubt->truth, resumed, true)]++;
        size_t good = shared_frames(&doubt->ours, &doubt->truth);
        /* The CFI is at fault when an independent reader of it names the same false caller. */
        bool is_guess = verdict == WRONG && doubt->ours.sure_count <= good &&
                        doubt->ours.sure_count < doubt->ours.count;
        bool is_cfi_fault =
            verdict == WRONG && !is_guess && shared_frames(&doubt->ours, &doubt->theirs) > good;
        wrong_guesses += is_guess;
        cfi_faults += is_cfi_fault;
        if (verdict != RIGHT)
            add_finding(doubt->truth.pc[good ? good - 1 : 0], verdict == TRUNCATED ? "truncated"
                                                              : is_guess           ? "bad-guess"
                                                              : is_cfi_fault       ? "bad-cfi"
                                                                                   : "WRONG");
    }
    doubt_count = 0;
}

void verdict_check(void *ucontext, const struct pcs *truth)
{
    if (doubt_count == MAX_DOUBTS)
        verdict_settle(NULL);
    struct doubt *doubt = &doubts[doubt_count];
    walk_with_ours(ucontext, &doubt->ours);
    /* CFI that is wrong but leads to code gives no guess. The peer can follow that far. */
    if (is_peer_left_out && shared_frames(&doubt->ours, truth) >= doubt->ours.sure_count)
        doubt->theirs = *truth;
    else
        walk_with_peer(ucontext, &doubt->theirs);
    checked++;
    if (compare(&doubt->ours, truth) == RIGHT && compare(&doubt->theirs, truth) == RIGHT) {
        ours[RIGHT]++;
        theirs[RIGHT]++;
    } else {
        doubt->truth = *truth;
        doubt_count++;
    }
}

uint64_t verdict_count(void)
{
    return checked;
}

int oracle_report(void)
{
    for (const struct finding *finding = findings; finding < findings + finding_count; finding++) {
        Dl_info file = {.dli_fname = "?"};
        dladdr((void *)finding->function, &file);
        const char *slash = strrchr(file.dli_fname, '/');
        printf("%s %" PRIu64 " %s+0x%" PRIx64 " %s first at +%" PRIu64 "\n", finding->kind,
               finding->count, slash ? slash + 1 : file.dli_fname,
               finding->function - (uint64_t)file.dli_fbase, file.dli_sname ? file.dli_sname : "-",
               finding->example - finding->function);
    }
    if (is_peer_left_out)
        memset(theirs, 0, sizeof theirs);
    printf("totals %" PRIu64 " sigwalk %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64
           " libunwind %" PRIu64 " %" PRIu64 " %" PRIu64 " bad-guesses %" PRIu64 "\n",
           checked, ours[RIGHT], ours[TRUNCATED], ours[WRONG], cfi_faults, guessed, theirs[RIGHT],
           theirs[TRUNCATED], theirs[WRONG], wrong_guesses);
    return ours[WRONG] != cfi_faults + wrong_guesses;
}
