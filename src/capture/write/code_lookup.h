/* How an encoder learns what the ids in frames stand for. The process may be another one. */
#ifndef CAPTURE_WRITE_CODE_LOOKUP_H
#define CAPTURE_WRITE_CODE_LOOKUP_H

#include <sigwalk/frame.h>

#include <limits.h>
#include <stdbool.h>

/* The file behind a loaded module. */
struct module_file {
    char path[PATH_MAX];
    bool exists;
    uint64_t size, modified_ns;
};

typedef void export_visitor(void *data, uint64_t address, uint64_t size, const char *name);

/* The first three return NULL for an id that they do not know. */
struct code_lookup {
    const struct sigwalk_module *(*module)(void *data, uint32_t id);
    const struct sigwalk_name *(*name)(void *data, uint32_t id);
    const char *(*runtime)(void *data, uint32_t id);
    void (*find_file)(void *data, uint32_t module, struct module_file *file);
    /* Visits each function that the module exports, if it is still loaded. */
    void (*visit_exports)(void *data, uint32_t module, export_visitor *visit, void *visit_data);
    const char *(*stop_name)(enum sigwalk_reason stop);
    void *data;
};

#endif
