/* Walks of the made-up VM, as text. */
#ifndef FAKE_WALK_H
#define FAKE_WALK_H

#include "fake_vm.h"
#include "shell.h"

struct walked {
    struct sigwalk_frame frames[64];
    size_t count;
    enum sigwalk_reason stop;
    /* Leaf first, with spaces between. Native frames are "C", and inlined ones end with "*". */
    const char *text;
};

/* A null `reader` makes a live walk, which uses the caches. */
struct walked walk_from(const struct sigwalk_registers *registers,
                        const struct sigwalk_reader *reader);
struct walked walk_fake(struct fake_vm *vm);
struct walked walk_fake_live(struct fake_vm *vm);

#endif
