/* Reaches the memory that `sigwalk record` shares, and keeps no descriptor for it. */
#ifndef WRITER_ARENA_CLIENT_H
#define WRITER_ARENA_CLIENT_H

#include "events/handler/arena.h"
#include "os/program.h"

/* What the option `collector` holds. */
struct collector_address {
    unsigned pid, fd;       /* where /proc shows the arena */
    uint64_t device, inode; /* by which it is known */
    uint64_t mailbox;       /* the number in its sockets' names */
    uint64_t secret;        /* that they ask for */
};

enum { COLLECTOR_ADDRESS_SIZE = 96 };

void collector_address_format(const struct collector_address *address,
                              char text[COLLECTOR_ADDRESS_SIZE]);

/* Starts as zero. */
struct arena_client {
    struct collector_address address;
    struct arena_header *arena; /* NULL until connected. A channel's room follows it */
    atomic_bool is_connected;
};

/* Maps the arena's header. False if the collector is gone, or cannot be reached from here. */
bool arena_connect(struct arena_client *client, const char *address);

/* Maps a channel, always at the same address, or returns NULL. */
struct channel_header *arena_map_channel(struct arena_client *client, uint32_t index);

/* Puts private memory in the arena's place, since other threads may still look there. */
void arena_disconnect(struct arena_client *client);

/* The rest do nothing when there is no connection, and are safe in the child of a vfork. */

/* Tells the collector of a program that is about to start. Returns the entry, or NULL. */
struct announcement *arena_announce(struct arena_client *client, const char *path,
                                    enum preload_obstacle obstacle, bool is_observed);
void arena_withdraw(struct announcement *announcement);

/* In the new program: withdraws the announcement that was made for it. The collector then waits
 * for it as a newcomer, until the second call. */
void arena_arrive(struct arena_client *client, const char *path);
void arena_settle_in(struct arena_client *client);

/* Asks the collector to have a process sampled from outside. False if too many are waiting. */
bool arena_request_observer(struct arena_client *client, int32_t pid, enum observer_reason reason);

/* Tells the collector why this process is not recorded. */
void arena_report_problem(struct arena_client *client, const char *text);

#endif
