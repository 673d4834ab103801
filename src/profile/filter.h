/* The filters of a request. */
#ifndef PROFILE_FILTER_H
#define PROFILE_FILTER_H

#include "profile/builder.h"

/* Returns NULL when a pattern is not valid. */
struct filter *filter_new(const struct profile_request *request, GError **error);
void filter_free(struct filter *filter);

bool filter_wants_process(const struct filter *filter, const struct process *process);
bool filter_wants_context(const struct filter *filter, const struct thread *thread,
                          const char *const *labels, size_t label_count);

/* Removes the tallies that the frame patterns reject, once the frames have names. */
void filter_stacks(struct builder *builder);

enum pattern_use {
    PATTERN_INCLUDE,
    PATTERN_EXCLUDE,
    PATTERN_FOCUS,
    PATTERN_HIDE,
    PATTERN_SHOW,
    PATTERN_USES
};

/* After filter_stacks(): whether any pattern with this use matches the function. */
bool filter_matches(const struct filter *filter, enum pattern_use use,
                    const struct function *function);

#endif
