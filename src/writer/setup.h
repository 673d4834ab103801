/* What a recording is asked to do. */
#ifndef WRITER_SETUP_H
#define WRITER_SETUP_H

#include "options/options.h"
#include "writer/event_sample.h"

#include <sigwalk/sampler.h>

struct recording_setup {
    void (*callback)(const struct sigwalk_sample *sample, void *data);
    void *callback_data;
    bool private_descriptors; /* keep the writer's files out of the host's table */
    bool counts_start_up;     /* the CPU time used before the start belongs in the profile */
    const char *converter;    /* the sigwalk command, to write reports with; kept; may be NULL */
    bool sees_thread_starts;  /* pthread_create is wrapped */
    struct hidden_code hidden;
    struct options options; /* that options_check() has passed */
};

#endif
