/* The modules, names and runtimes that one process has defined. */
#ifndef COLLECTOR_CODE_TABLE_H
#define COLLECTOR_CODE_TABLE_H

#include "capture/write/code_lookup.h"
#include "events/handler/arena.h"

#include <glib.h>

struct code_table {
    struct code_lookup lookup;
    pid_t pid; /* as we see it; 0 if that is unknown, or the process has gone */
    char *program;
    GHashTable *modules, *names, *runtimes; /* by id */
};

/* `program` is the path that the process gave for its executable. */
void code_table_init(struct code_table *table, pid_t pid, const char *program);
void code_table_release(struct code_table *table);

/* `texts` are the definition's strings, as many as its kind has. The first of two definitions with
 * one id stands. False if the id is out of range. */
bool code_table_define(struct code_table *table, const struct definition *definition,
                       const uint8_t *build_id, const char *const *texts);

#endif
