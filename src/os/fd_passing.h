/* Passes descriptors over Unix sockets. */
#ifndef OS_FD_PASSING_H
#define OS_FD_PASSING_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/un.h>

/* A name with no file, which only this network namespace knows; and a file in /tmp. */
struct sockaddr_un abstract_address(uint64_t number);
struct sockaddr_un file_address(uint64_t number);

/* A socket that receives what is sent to `address`, or -1. */
int mailbox_open(const struct sockaddr_un *address);

/* Send a number and a descriptor, to an address or over a connected socket. The second never
 * blocks. */
bool mailbox_send(const struct sockaddr_un *address, uint64_t number, int fd);
bool send_descriptor(int socket, uint64_t number, int fd);

/* Waits up to `timeout_ms` for a number and a descriptor. Returns the second, or -1. */
int receive_descriptor(int socket, int timeout_ms, uint64_t *number);

#endif
