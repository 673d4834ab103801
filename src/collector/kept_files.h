/* Keeps the ELF files that processes run, so that their names can be read after they are gone.
 *
 * A file is held open while a process that uses it lives, which pins no more than that process
 * does. Then it is closed, so as not to keep a file system busy; if it may not last, a copy is
 * made first. */
#ifndef COLLECTOR_KEPT_FILES_H
#define COLLECTOR_KEPT_FILES_H

#include <glib.h>
#include <sys/stat.h>

struct kept_file;

/* `path` is the name that captures know it by, and `source` any that opens it now. NULL if that is
 * no regular file, or too many are open. */
struct kept_file *kept_file_take(const char *path, const char *source);
void kept_file_give_back(struct kept_file *file);

const struct stat *kept_file_status(const struct kept_file *file);

/* Opens the file at `index` among those that have had this path, or returns -1 past the last. Any
 * thread. */
int kept_files_open(const char *path, size_t index);

#endif
