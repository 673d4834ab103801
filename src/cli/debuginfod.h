/* Debug files from the servers in DEBUGINFOD_URLS. */
#ifndef CLI_DEBUGINFOD_H
#define CLI_DEBUGINFOD_H

/* A debug_fetcher. It says what it asks for, and asks no more once the servers have kept it
 * waiting in vain for a few seconds. */
char *fetch_from_debuginfod(const char *file, const char *build_id);

#endif
