/* One walk under test, and what must hold of its result. */
#ifndef FUZZ_HANDLER_TRIAL_H
#define FUZZ_HANDLER_TRIAL_H

#include <sigwalk/walk.h>

enum { TRIAL_MAX_FRAMES = 8192, STOP_REASON_COUNT = SIGWALK_STOP_BAD_PLUGIN + 1 };

/* Saved cases store this. */
struct trial {
    struct sigwalk_registers registers;
    uint32_t capacity; /* in frames */
    uint32_t live;     /* the walker reads the process with its own checks, not an image */
    uint64_t stack_low, stack_high; /* readable pages, which a live walk may load from directly */
};

enum verdict {
    VERDICT_SOUND,
    VERDICT_FAULT,
    VERDICT_HANG,
    VERDICT_REFUSED,
    VERDICT_ERRNO,
    VERDICT_TOO_MANY_FRAMES,
    VERDICT_BAD_STOP,
    VERDICT_FALSE_LIMIT,
    VERDICT_BAD_KIND,
    VERDICT_BAD_MODULE,
    VERDICT_BAD_NAME,
    VERDICT_STRAY_INLINED,
    VERDICT_COUNT
};

/* Completes "a walk ...". */
const char *verdict_text(enum verdict verdict);

/* Walks into the last frames before `frames_end`, so that a guard there stops an overrun. */
enum verdict trial_run(const struct trial *trial, const struct sigwalk_reader *reader,
                       struct sigwalk_frame *frames_end, struct sigwalk_stack *stack);

#endif
