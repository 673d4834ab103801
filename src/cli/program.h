/* What can be told of a program before it runs. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

/* Why preloading cannot reach the program or script at `path`, or NULL if it can. The caller
 * frees it. */
char *why_preload_fails(const char *path);

#endif
