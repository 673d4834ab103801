/* Passes an open capture to a thread or process that can no longer open it: one that has dropped
 * its privileges or changed its root. It travels over Unix sockets with abstract names. */
#ifndef OS_FD_PASSING_H
#define OS_FD_PASSING_H

#include <stdbool.h>
#include <stdint.h>

/* A socket that receives what is sent to `address`, or -1. */
int mailbox_open(uint32_t address);

/* Sends a number, and the descriptor unless that is -1. Never blocks. */
bool mailbox_send(uint32_t address, uint64_t number, int fd);

/* Waits up to `timeout_ms`. With `fd` not NULL, a descriptor must come too. */
bool mailbox_receive(int mailbox, int timeout_ms, uint64_t *number, int *fd);

/* `sigwalk record` listens at the secret's high half. A request holds the low half above the
 * address to answer to. Returns the capture, or -1. */
int borrow_from_record(uint64_t secret);

#endif
