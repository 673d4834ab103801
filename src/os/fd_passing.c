#include "os/fd_passing.h"

#include "os/system.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { RECORD_TIMEOUT_MS = 2000 };

union descriptor_message {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static struct sockaddr_un name_of(uint32_t address)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "sigwalk-%08x", address);
    return name;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int mailbox_open(uint32_t address)
{
    struct sockaddr_un name = name_of(address);
    int mailbox = new_socket();
    if (mailbox >= 0 && bind(mailbox, (struct sockaddr *)&name, sizeof name) != 0) {
        close(mailbox);
        return -1;
    }
    return mailbox;
}

bool mailbox_send(uint32_t address, uint64_t number, int fd)
{
    struct sockaddr_un name = name_of(address);
    union descriptor_message control = {.header = {.cmsg_len = CMSG_LEN(sizeof fd),
                                                   .cmsg_level = SOL_SOCKET,
                                                   .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr message = {.msg_name = &name,
                             .msg_namelen = sizeof name,
                             .msg_iov = &(struct iovec){&number, sizeof number},
                             .msg_iovlen = 1,
                             .msg_control = fd < 0 ? NULL : &control,
                             .msg_controllen = fd < 0 ? 0 : sizeof control};
    int sender = new_socket();
    if (sender < 0)
        return false;
    bool sent = sendmsg(sender, &message, MSG_NOSIGNAL) >= 0;
    close(sender);
    return sent;
}

bool mailbox_receive(int mailbox, int timeout_ms, uint64_t *number, int *fd)
{
    union descriptor_message control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){number, sizeof *number},
                             .msg_iovlen = 1,
                             .msg_control = fd ? &control : NULL,
                             .msg_controllen = fd ? CMSG_LEN(sizeof *fd) : 0};
    if (poll(&(struct pollfd){.fd = mailbox, .events = POLLIN}, 1, timeout_ms) != 1 ||
        recvmsg(mailbox, &message, MSG_CMSG_CLOEXEC) < 0)
        return false;
    if (!fd)
        return true;
    memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    return control.header.cmsg_type == SCM_RIGHTS;
}

int borrow_from_record(uint64_t secret)
{
    uint32_t address = (uint32_t)random_number();
    uint64_t answer = 0;
    int mailbox = mailbox_open(address), fd = -1;
    if (mailbox < 0)
        return -1;
    bool received = mailbox_send((uint32_t)(secret >> 32), secret << 32 | address, -1) &&
                    mailbox_receive(mailbox, RECORD_TIMEOUT_MS, &answer, &fd);
    close(mailbox);
    if (received && answer != secret)
        close(fd);
    return received && answer == secret ? fd : -1;
}
