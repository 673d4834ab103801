/* The symbol tables of files that may be deleted, for a recording that has no collector to keep
 * the files themselves. None of this calls malloc. */
#ifndef WRITER_SAVED_SYMBOLS_H
#define WRITER_SAVED_SYMBOLS_H

#include "capture/write/code_lookup.h"

/* Copies the table of the module's file, which `path` opens now. Any thread. */
void symbols_save(uint32_t module, const char *path);

/* Visits the functions of that table. False if none was saved. */
bool symbols_visit_saved(uint32_t module, export_visitor *visit, void *data);

#endif
