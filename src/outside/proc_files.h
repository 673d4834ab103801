/* The files of /proc/PID, for code that has only libc. */
#ifndef OUTSIDE_PROC_FILES_H
#define OUTSIDE_PROC_FILES_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Opens a file in a folder for reading, or returns -1 with errno set. */
__attribute__((format(printf, 2, 3))) int proc_open(int folder, const char *format, ...);

/* Reads a file to its end, closes it, and adds a NUL. The caller frees the text. NULL on failure,
 * as for an `fd` of -1. `size` may be NULL. */
char *proc_slurp(int fd, size_t *size);

/* The last number on a line of a `status` file, such as "NSpid"; 0 if there is none. */
int64_t proc_status_number(const char *status, const char *name);

/* A field of a `stat` file, numbered as in proc(5), from the third on. "" if there is none. */
const char *proc_stat_field(const char *stat, unsigned number);

/* How long ago the process with this `stat` file began, to within one of that file's ticks. */
uint64_t proc_age_ns(const char *stat);
uint64_t proc_tick_ns(void);

/* The next entry whose name is a number, or 0 past the last. `folder` may be NULL. */
int32_t proc_next_id(DIR *folder);

/* Lists the threads of the process whose folder this is. The caller closes it. May be NULL. */
DIR *proc_list_threads(int process_folder);

#endif
