/* The captures that a collector writes: their names, their turns in a loop, and their ends. */
#ifndef COLLECTOR_CAPTURE_FILES_H
#define COLLECTOR_CAPTURE_FILES_H

#include "options/options.h"

#include <glib.h>

struct capture_file {
    char *path;   /* of the capture */
    char *report; /* to make of it, or NULL */
    int fd;       /* to append to */
    int stream;   /* a pipe or device to copy the finished file to, or -1 */
    int error;    /* the first from writing, or 0 */
    unsigned users;
    uint64_t idle_since_ns;
};

/* Takes over a file that nothing more will be written to. */
typedef void capture_finisher(struct capture_file *file, void *data);

struct capture_files {
    const struct options *options; /* whose `file` may be "-" */
    int standard_output;           /* for "-" */
    capture_finisher *finish;
    void *finish_data;
    uint64_t loop_number, loop_seconds;
    GHashTable *open;  /* struct capture_file, by name */
    GHashTable *begun; /* the names that this turn of the loop has used */
};

void capture_files_init(struct capture_files *files, const struct options *options,
                        capture_finisher *finish, void *finish_data);

/* Whether all processes write one file from start to end. */
bool names_one_file(const struct options *options);

/* The file for a process, opened if need be. NULL after setting `problem`, which the caller frees.
 */
struct capture_file *capture_files_take(struct capture_files *files, int32_t pid, char **problem);
void capture_files_give_back(struct capture_file *file, uint64_t now_ns);

/* Finishes the files that are named by pid and that nobody has used for a while. */
void capture_files_finish_idle(struct capture_files *files, uint64_t now_ns);

/* Finishes them all. Later ones belong to this turn of the loop, which began at `start_real_ns`. */
void capture_files_turn(struct capture_files *files, uint64_t loop_number, uint64_t start_real_ns);

void capture_file_free(struct capture_file *file);

#endif
