/* The files that a name or a pattern stands for, as they come and go. */
#ifndef CLI_PUSH_FILE_SET_H
#define CLI_PUSH_FILE_SET_H

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

struct file_set {
    char *glob;    /* finds them, and perhaps others */
    GRegex *exact; /* tells which; NULL for one plain name */
};

/* For a name as `record -o` takes it, with %p, %t or %n. If it has any, or with `has_wildcards` a *
 * or ?, the set includes files of those names that were moved aside, as NAME.old. */
struct file_set file_set_of_pattern(const char *pattern, bool has_wildcards);

/* The same for what a user types, which may also be a file or a folder of captures. */
struct file_set file_set_of_operand(const char *operand);

struct found_file {
    char *path;
    struct stat status;
};

/* The regular files in any of the sets, each once and the oldest first, as struct found_file. */
GArray *file_sets_list(const GArray *sets);

#endif
