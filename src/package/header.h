/* Reads a public header, whose comments are the source of its functions' man pages. */
#ifndef PACKAGE_HEADER_H
#define PACKAGE_HEADER_H

#include <glib.h>
#include <stdbool.h>

struct declaration {
    char *name;    /* sigwalk_start, or struct sigwalk_config */
    char *code;    /* as written, less SIGWALK_API */
    char *comment; /* above it, or above the declarations that it follows with no blank line */
    char *
        remarks; /* the last comment before it that stands alone, and so is about all that follow */
};

/* Comments have no marks around them, and are empty where there is none. */
struct header {
    char *name; /* such as walk.h */
    char *introduction;
    GPtrArray *functions, *types; /* struct declaration */
};

/* Returns NULL and sets `error` if the file cannot be read. */
struct header *header_read(const char *path, GError **error);
void header_free(struct header *header);

#endif
