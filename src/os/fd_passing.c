#include "os/fd_passing.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union descriptor_message {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

struct sockaddr_un abstract_address(uint64_t number)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "sigwalk-%" PRIx64, number);
    return address;
}

struct sockaddr_un file_address(uint64_t number)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/tmp/.sigwalk-%" PRIx64, number);
    return address;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int mailbox_open(const struct sockaddr_un *address)
{
    int mailbox = new_socket();
    if (mailbox >= 0 && bind(mailbox, (const struct sockaddr *)address, sizeof *address) != 0) {
        close(mailbox);
        return -1;
    }
    return mailbox;
}

bool send_descriptor(int socket, uint64_t number, int fd)
{
    union descriptor_message control = {.header = {.cmsg_len = CMSG_LEN(sizeof fd),
                                                   .cmsg_level = SOL_SOCKET,
                                                   .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){&number, sizeof number},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
}

bool mailbox_send(const struct sockaddr_un *address, uint64_t number, int fd)
{
    enum { FULL_MAILBOX_MS = 1000 };
    int sender = new_socket();
    if (sender < 0)
        return false;
    bool sent = connect(sender, (const struct sockaddr *)address, sizeof *address) == 0 &&
                poll(&(struct pollfd){.fd = sender, .events = POLLOUT}, 1, FULL_MAILBOX_MS) == 1 &&
                send_descriptor(sender, number, fd);
    close(sender);
    return sent;
}

int receive_descriptor(int socket, int timeout_ms, uint64_t *number)
{
    int fd = -1;
    union descriptor_message control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){number, sizeof *number},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof fd)};
    if (poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, timeout_ms) == 1 &&
        recvmsg(socket, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) >= 0 &&
        control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd;
}
