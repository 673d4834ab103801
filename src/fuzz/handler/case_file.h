/* A saved case: a trial, and all that it needs in order to run in another process.
 *
 * The magic is followed by records, each a head and a body, in the machine's own byte order. */
#ifndef FUZZ_HANDLER_CASE_FILE_H
#define FUZZ_HANDLER_CASE_FILE_H

#include "fuzz/handler/mutator.h"

#define CASE_MAGIC "sigwalk case 1\n"

enum case_record {
    CASE_TRIAL = 1,       /* struct trial */
    CASE_IMAGE_PAGE = 2,  /* struct image_page */
    CASE_MODULE_PAGE = 3, /* struct image_page */
    CASE_MODULE = 4,      /* the address of its ELF header, after its pages */
    CASE_HOTSPOT = 5      /* struct vm_layout */
};

struct case_head {
    uint32_t kind, size;
};

/* Saves the mutator's trial and image as they stand. Returns 0 or a negative errno. */
int case_save(const char *path, const struct mutator *mutator, bool with_modules);

#endif
