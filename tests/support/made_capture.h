/* Captures made record by record, so that the right report is known. Link sigwalk_core. */
#ifndef MADE_CAPTURE_H
#define MADE_CAPTURE_H

#include "capture/write/chunk.h"
#include "shell.h"

#include <sigwalk/sampler.h>

#define MS UINT64_C(1000000)
#define MADE_START_NS UINT64_C(1700000000000000000)

struct made {
    struct chunk chunk;
    int fd;
    uint32_t pid, stream, last_id, metric, context;
    uint16_t dictionary;
    const char *runtime;   /* of later methods; NULL leaves the field out, as release 0.1 does */
    const char *signature; /* of later methods; NULL for ()V */
    uint64_t last_us, last_weight;
};

/* Appends a stream to a file in scratch_dir(), ready for CPU samples of its main thread. */
struct made *made_open(const char *file, uint32_t pid, const char *program, uint64_t start_up_ns);
void made_flush(struct made *made);
void made_close(struct made *made);

/* Later samples belong to these. `labels` holds keys and values, and ends with NULL. */
void made_metric(struct made *made, const char *name, const char *unit, uint64_t period);
void made_context(struct made *made, enum sigwalk_sample_kind kind, uint32_t tid, const char *name,
                  const char *const *labels);

/* Each returns the id that it defined. */
uint32_t made_module(struct made *made, const char *path);
uint32_t made_truncation(struct made *made, const char *reason);
uint32_t made_native(struct made *made, uint32_t parent, uint32_t module, uint64_t address,
                     unsigned flags);
uint32_t made_method(struct made *made, uint32_t parent, const char *name,
                     enum sigwalk_frame_kind kind, int position, uint32_t line);
/* Interpreted methods, root first, with spaces between them. */
uint32_t made_stack(struct made *made, const char *names);

void made_sample(struct made *made, uint32_t node, uint64_t us, uint64_t weight);
void made_numbers(struct made *made, enum record_tag tag, const uint64_t *numbers, size_t count);

/* A symbol's value, as nm gives it. */
uint64_t address_of(const char *file, const char *symbol);

#endif
