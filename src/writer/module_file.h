/* The file behind a loaded module, or what can stand in for it. */
#ifndef WRITER_MODULE_FILE_H
#define WRITER_MODULE_FILE_H

#include <sigwalk/frame.h>

#include <limits.h>
#include <stdbool.h>

struct module_file {
    char path[PATH_MAX];
    bool exists;
    uint64_t size, modified_ns;
};

void find_module_file(uint32_t module, struct module_file *file);

/* Calls `visit` for each function that the module exports, if it is still loaded. */
void visit_exports(uint32_t module,
                   void (*visit)(void *data, uint64_t address, uint64_t size, const char *name),
                   void *data);

#endif
