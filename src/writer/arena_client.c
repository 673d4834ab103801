#include "writer/arena_client.h"

#include "events/handler/collector_link.h"
#include "os/fd_passing.h"
#include "os/handler/kernel.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ANSWER_TIMEOUT_MS = 2000, CLIENT_SIZE = ARENA_HEADER_SIZE + CHANNEL_SIZE };

void collector_address_format(const struct collector_address *address,
                              char text[COLLECTOR_ADDRESS_SIZE])
{
    snprintf(text, COLLECTOR_ADDRESS_SIZE, "%x:%x:%" PRIx64 ":%" PRIx64 ":%" PRIx64 ":%" PRIx64,
             address->pid, address->fd, address->device, address->inode, address->mailbox,
             address->secret);
}

static struct collector_address parse_address(const char *text)
{
    uint64_t parts[6];
    for (size_t i = 0; i < 6; i++) {
        char *end;
        parts[i] = strtoull(text, &end, 16);
        text = *end ? end + 1 : end;
    }
    return (struct collector_address){(unsigned)parts[0], (unsigned)parts[1], parts[2],
                                      parts[3],           parts[4],           parts[5]};
}

static bool is_arena(const struct collector_address *address, const struct stat *status)
{
    return status->st_dev == address->device && status->st_ino == address->inode;
}

/* Anyone may have taken the collector's pid or its sockets' names, once it has gone. */
static int keep_if_arena(const struct collector_address *address, int fd)
{
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && is_arena(address, &status)))
        return fd;
    close(fd);
    return -1;
}

static int open_through_proc(const struct collector_address *address)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%u/fd/%u", address->pid, address->fd);
    return stat(path, &status) == 0 && is_arena(address, &status) ? open(path, O_RDWR | O_CLOEXEC)
                                                                  : -1;
}

/* The answer comes over a socket that goes with the question, and so needs no name. */
static int ask_mailbox(const struct collector_address *address, struct sockaddr_un mailbox)
{
    int pair[2];
    uint64_t unused;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
        return -1;
    bool sent = mailbox_send(&mailbox, address->secret, pair[1]);
    close(pair[1]);
    int fd = sent ? receive_descriptor(pair[0], ANSWER_TIMEOUT_MS, &unused) : -1;
    close(pair[0]);
    return fd;
}

/* The first way needs no answer from the collector, but needs its user and its /proc. The second
 * needs only its network namespace, and the third only its /tmp. */
static int open_arena(const struct collector_address *address)
{
    int fd = keep_if_arena(address, open_through_proc(address));
    if (fd < 0)
        fd = keep_if_arena(address, ask_mailbox(address, abstract_address(address->mailbox)));
    if (fd < 0)
        fd = keep_if_arena(address, ask_mailbox(address, file_address(address->mailbox)));
    return fd;
}

static void *map_part(void *place, size_t size, int fd, uint64_t offset)
{
    void *part =
        mmap(place, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, (off_t)offset);
    return part == MAP_FAILED ? NULL : part;
}

static void *map_private(void *place)
{
    void *memory =
        mmap(place, CLIENT_SIZE, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (place ? MAP_FIXED : 0), -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

bool arena_connect(struct arena_client *client, const char *text)
{
    struct collector_address address = parse_address(text);
    if (client->is_connected && memcmp(&address, &client->address, sizeof address) == 0)
        return true;
    arena_disconnect(client);
    client->address = address;
    int fd = open_arena(&address);
    if (fd < 0)
        return false;
    if (!client->arena)
        client->arena = map_private(NULL);
    client->is_connected = client->arena && map_part(client->arena, ARENA_HEADER_SIZE, fd, 0) &&
                           client->arena->version == ARENA_VERSION;
    close(fd);
    return client->is_connected;
}

/* With an old size of 0, mremap makes a second mapping of the same file. So a forked child needs
 * to open nothing, which a sandbox might kill it for. */
static void *map_without_descriptor(struct arena_client *client, void *place, uint64_t offset)
{
    char *whole = mremap(client->arena, 0, offset + CHANNEL_SIZE, MREMAP_MAYMOVE);
    if (whole == MAP_FAILED)
        return NULL;
    void *channel =
        mremap(whole + offset, CHANNEL_SIZE, CHANNEL_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, place);
    munmap(whole, offset + (channel == MAP_FAILED ? CHANNEL_SIZE : 0));
    return channel == MAP_FAILED ? NULL : channel;
}

struct channel_header *arena_map_channel(struct arena_client *client, uint32_t index)
{
    char *place = (char *)client->arena + ARENA_HEADER_SIZE;
    void *channel = map_without_descriptor(client, place, channel_offset(index));
    int fd = channel ? -1 : open_arena(&client->address);
    if (fd >= 0) {
        channel = map_part(place, CHANNEL_SIZE, fd, channel_offset(index));
        close(fd);
    }
    return channel;
}

void arena_disconnect(struct arena_client *client)
{
    if (atomic_exchange(&client->is_connected, false))
        map_private(client->arena);
}

static bool change_phase(atomic_uint *phase, unsigned from, unsigned to)
{
    return atomic_compare_exchange_strong(phase, &from, to);
}

struct announcement *arena_announce(struct arena_client *client, const char *path,
                                    enum preload_obstacle obstacle, bool is_observed)
{
    for (unsigned i = 0; client->is_connected && i < MAX_ANNOUNCEMENTS; i++) {
        struct announcement *entry = &client->arena->announcements[i];
        if (!change_phase(&entry->phase, ANNOUNCEMENT_FREE, ANNOUNCEMENT_BUSY))
            continue;
        raise_to(&client->arena->announcements_used, i + 1);
        entry->obstacle = obstacle;
        entry->is_observed = is_observed;
        entry->serial++;
        strncpy(entry->program, base_name(path), sizeof entry->program - 1);
        atomic_store(&entry->phase, ANNOUNCEMENT_MADE);
        return entry;
    }
    return NULL;
}

void arena_withdraw(struct announcement *announcement)
{
    if (announcement)
        change_phase(&announcement->phase, ANNOUNCEMENT_MADE, ANNOUNCEMENT_FREE);
}

void arena_arrive(struct arena_client *client, const char *path)
{
    atomic_fetch_add(&client->arena->newcomers, 1);
    size_t used = atomic_load(&client->arena->announcements_used);
    for (size_t i = 0; i < used && i < MAX_ANNOUNCEMENTS; i++) {
        struct announcement *entry = &client->arena->announcements[i];
        if (atomic_load(&entry->phase) == ANNOUNCEMENT_MADE &&
            strncmp(entry->program, base_name(path), sizeof entry->program - 1) == 0 &&
            change_phase(&entry->phase, ANNOUNCEMENT_MADE, ANNOUNCEMENT_FREE))
            return;
    }
}

void arena_settle_in(struct arena_client *client)
{
    if (client->is_connected)
        atomic_fetch_sub(&client->arena->newcomers, 1);
}

bool arena_request_observer(struct arena_client *client, int32_t pid, enum observer_reason reason)
{
    struct arena_header *arena = client->arena;
    for (size_t i = 0; client->is_connected && i < MAX_OBSERVER_REQUESTS; i++) {
        if (change_phase(&arena->observer_requests[i], 0,
                         (unsigned)pid * OBSERVER_REASONS + reason)) {
            atomic_store(&arena->has_observer_requests, true);
            wake_collector(arena);
            return true;
        }
    }
    return false;
}

void arena_report_problem(struct arena_client *client, const char *text)
{
    struct arena_header *arena = client->arena;
    if (client->is_connected &&
        change_phase(&arena->problem_phase, ANNOUNCEMENT_FREE, ANNOUNCEMENT_BUSY)) {
        strncpy(arena->problem, text, sizeof arena->problem - 1);
        atomic_store(&arena->problem_phase, ANNOUNCEMENT_MADE);
    }
}
