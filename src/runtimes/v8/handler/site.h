/* The JavaScript functions and lines that one machine frame stands for. */
#ifndef RUNTIMES_V8_HANDLER_SITE_H
#define RUNTIMES_V8_HANDLER_SITE_H

#include "runtimes/v8/handler/frame.h"

enum { MAX_SCOPES = 64, NO_POSITION = -1 };

struct v8_scope {
    uint32_t name, line;
};

struct v8_site {
    uint32_t kind;  /* of the last scope; those before it are inlined */
    uint32_t count; /* 0 for a function that has no script */
    struct v8_scope scopes[MAX_SCOPES];
};

/* For a frame that has a function, or generated code. Returns SIGWALK_CONTINUE or what is wrong. */
int v8_site_read(struct v8_view *view, const struct v8_frame *frame, struct v8_site *site);

/* Names a SharedFunctionInfo, at a position in its script or at NO_POSITION. */
bool v8_scope_read(struct v8_view *view, uint64_t shared, int32_t position, struct v8_scope *scope);

/* The SharedFunctionInfo of a value that is a function, or 0. */
uint64_t v8_shared_of(const struct v8_view *view, uint64_t function);

/* The script of a SharedFunctionInfo; 0 for one that is built in, or of WebAssembly. */
uint64_t v8_script_of(const struct v8_view *view, uint64_t shared);

/* The end of a SharedFunctionInfo, from its script on. */
struct shared_tail {
    uint64_t script;
    uint32_t unused[3], literal_id;
};

_Static_assert(offsetof(struct shared_tail, literal_id) == SHARED_SCRIPT_TO_LITERAL_ID, "as V8's");

/* Objects move and their addresses are used again, but no isolate gives two scripts one id. */
uint64_t v8_identity(const struct shared_tail *tail, uint64_t script_id);

/* Gives each frame a key for the cache, or 0, in a few system calls for all of them. It also
 * sets their `shared`. */
void v8_keys_fetch(struct v8_view *view, struct v8_frame *frames, size_t count, uint64_t *keys);

/* These do nothing for a key of 0, or in a walk that is not live. */
bool v8_cache_load(const struct v8_view *view, uint64_t key, struct v8_site *site);
void v8_cache_store(const struct v8_view *view, uint64_t key, const struct v8_site *site);

#endif
