/* The collector's side of the shared memory, and the ways by which processes get it. */
#ifndef COLLECTOR_ARENA_H
#define COLLECTOR_ARENA_H

#include "writer/arena_client.h"

enum { ARENA_MAILBOXES = 2 };

struct arena {
    int fd;
    uint32_t channel_count;
    struct arena_header *header;
    struct collector_address address;
    int mailboxes[ARENA_MAILBOXES]; /* either may be -1 */
    int tmp;                        /* the folder that holds the second */
};

/* `tmp` is the /tmp that the processes see, and is kept. False, with errno set, if there can be no
 * arena, as under a small `ulimit -f`. */
bool arena_create(struct arena *arena, int tmp);

/* Makes the sockets, as the user who is to own them. */
void arena_open_mailboxes(struct arena *arena);

/* Answers a process that has written to one of them. */
void arena_serve(const struct arena *arena, int mailbox);

void arena_destroy(struct arena *arena);

/* Returns NULL if there is no memory. Releasing frees its pages, and lets another claim it. */
struct channel_header *arena_view_channel(const struct arena *arena, uint32_t index);
void arena_release_channel(const struct arena *arena, uint32_t index, struct channel_header *view);

/* Has the kernel tell the processes if the calling thread dies, until it calls the second. */
void arena_hold(const struct arena *arena);
void arena_let_go(void);

#endif
