/* Damages a sample's registers, and the words that its true walk read: stack slots, anchors and a
 * runtime's structures alike. So it needs to know nothing of any runtime. */
#ifndef FUZZ_HANDLER_MUTATOR_H
#define FUZZ_HANDLER_MUTATOR_H

#include "fuzz/handler/image.h"
#include "fuzz/handler/trial.h"

enum { MAX_TARGETS = 8192, MAX_MUTATIONS = 8 };

struct targets {
    size_t count;
    struct target {
        uint64_t address;
        size_t size; /* at most a word, within one page */
    } items[MAX_TARGETS];
};

struct mutator {
    struct trial original, trial;
    struct targets stack, elsewhere;
    size_t pc_count;
    uint64_t pcs[TRIAL_MAX_FRAMES];
    size_t change_count;
    struct change {
        uint8_t *bytes;
        size_t size;
        uint64_t old;
    } changes[MAX_MUTATIONS];
    struct image image;
};

/* Walks `trial` as it is, over the image, to learn what is worth damaging. */
enum verdict mutator_survey(struct mutator *mutator, struct sigwalk_frame *frames_end);

/* Makes one change to the trial or the image. `choice` picks what and how; `noise` is the rest. */
void mutator_apply(struct mutator *mutator, uint32_t choice, uint64_t noise);

/* Walks the trial over the image. */
enum verdict mutator_run(struct mutator *mutator, struct sigwalk_frame *frames_end,
                         struct sigwalk_stack *stack);

void mutator_undo(struct mutator *mutator);

#endif
