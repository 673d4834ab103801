/* What Go's tables say about one pc. */
#ifndef RUNTIMES_GO_HANDLER_SITE_H
#define RUNTIMES_GO_HANDLER_SITE_H

#include "runtimes/go/handler/program.h"

/* How a function's frame leads to its caller, where its size does not tell. */
enum go_role {
    ROLE_PLAIN,
    ROLE_ROOT,
    ROLE_FOREIGN,      /* C that Go's own linker placed among its code, with no tables */
    ROLE_INJECTED,     /* a signal handler made the interrupted code seem to call it */
    ROLE_DESCHEDULE,   /* takes the goroutine off its thread */
    ROLE_ADOPT,        /* lends a thread of C's the runtime's record, or takes that back */
    ROLE_FROM_C,       /* called by C, with a frame in C's style */
    ROLE_SYSTEM_STACK, /* the rest all set the stack pointer */
    ROLE_MORE_STACK,
    ROLE_SCHEDULER,
    ROLE_RESUME,
    ROLE_CALL_C,
    ROLE_CALLBACK,
    ROLE_VDSO,
    ROLE_OTHER_SWITCH
};

enum { MAX_GO_SCOPES = 64 };

struct go_scope {
    uint32_t name;
    uint32_t line : 31, is_wrapper : 1;
};

struct go_site {
    uint32_t frame_size; /* at this pc, without a return address that a call pushed */
    uint8_t role, count;
    struct go_scope scopes[MAX_GO_SCOPES]; /* the function comes last, after those inlined in it */
};

/* `pc` must lie within an instruction: for a return address, give the byte before it. */
bool go_site_read(const struct go_view *view, uint64_t pc, struct go_site *site);

/* Where the function of that name starts, if it is written in assembly; else 0. */
uint64_t go_find_assembly(const struct go_view *view, const char *name);

/* As go_site_read(), through a cache. */
bool go_site_find(const struct go_view *view, uint64_t pc, struct go_site *site);

#endif
