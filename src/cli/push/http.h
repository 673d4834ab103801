/* One POST, by libcurl. */
#ifndef CLI_PUSH_HTTP_H
#define CLI_PUSH_HTTP_H

#include <glib.h>
#include <stdbool.h>

enum { HTTP_ANSWER_TIMEOUT_S = 120 };

struct http_answer {
    long status;        /* or 0 if there was no answer */
    char text[4096];    /* the start of its body, or why there was none */
    bool body_was_sent; /* all of it */
    int64_t retry_after_s;
};

/* Call it first. Complains, or returns true. */
bool http_load(void);

/* `headers` has whole lines, as strings. Redirects are not followed. */
struct http_answer http_post(const char *url, const GPtrArray *headers, GBytes *body);

#endif
