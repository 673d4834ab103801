/* Finds the file behind a module that another process has loaded. */
#ifndef COLLECTOR_MODULE_PLACE_H
#define COLLECTOR_MODULE_PLACE_H

#include "capture/write/code_lookup.h"
#include "collector/kept_files.h"

struct module_place {
    char *path;             /* absolute, if it could be found */
    bool was_deleted;       /* whatever has that path now is another file */
    struct kept_file *kept; /* or NULL */
};

/* `module->path` is the loader's, and `program` the process's own name for its executable. `pid` is
 * 0 if the process cannot be looked at. */
struct module_place module_place_find(pid_t pid, const struct sigwalk_module *module,
                                      const char *program);
void module_place_release(struct module_place *place);

/* What a capture is to say of the file, now. */
void module_place_describe(const struct module_place *place, struct module_file *file);

#endif
