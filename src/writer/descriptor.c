#include "writer/descriptor.h"

#include "os/handler/kernel.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Out of the way of hosts that expect the lowest numbers, and below the usual limit of 1,024. */
enum { HIGH_NUMBER = 1000, UNSHARE_WHILE_CLOSING = 2 };

void descriptor_init(struct descriptor *descriptor)
{
    descriptor->current = descriptor->original = -1;
}

bool descriptor_is_private(struct descriptor *descriptor)
{
    return atomic_load(&descriptor->is_private);
}

bool descriptor_matches(const struct descriptor *descriptor, int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_dev == descriptor->device &&
           status.st_ino == descriptor->inode && (fcntl(fd, F_GETFL) & O_APPEND);
}

int descriptor_get(struct descriptor *descriptor)
{
    if (descriptor->current >= 0 && !descriptor_is_private(descriptor) &&
        !descriptor_matches(descriptor, descriptor->current))
        descriptor->current = -1;
    return descriptor->current;
}

void descriptor_replace(struct descriptor *descriptor, int fd)
{
    if (descriptor_get(descriptor) >= 0 && descriptor->current != fd)
        close(descriptor->current);
    descriptor->current = fd;
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0) {
        descriptor->device = status.st_dev;
        descriptor->inode = status.st_ino;
    }
}

void descriptor_move_aside(struct descriptor *descriptor)
{
    if (descriptor_is_private(descriptor) || descriptor->current < 0 ||
        descriptor->current >= HIGH_NUMBER)
        return;
    int high = fcntl(descriptor->current, F_DUPFD_CLOEXEC, HIGH_NUMBER);
    if (high >= 0) {
        close(descriptor->current);
        descriptor->current = high;
    }
}

void descriptor_isolate(struct descriptor *descriptor, bool is_wanted)
{
    /* Linux 5.9 and later. */
    descriptor_get(descriptor);
    if (!is_wanted || kernel_call(CLOSE_RANGE_CALL, descriptor->current + 1, UINT_MAX,
                                  UNSHARE_WHILE_CLOSING, 0) != 0) {
        descriptor_move_aside(descriptor);
        return;
    }
    if (descriptor->current > 0)
        kernel_call(CLOSE_RANGE_CALL, 0, descriptor->current - 1, 0, 0);
    descriptor->original = descriptor->current;
    atomic_store(&descriptor->is_private, true);
}

void descriptor_close_original(struct descriptor *descriptor)
{
    if (descriptor->original >= 0)
        close(descriptor->original);
    descriptor->original = -1;
}

void descriptor_lost(struct descriptor *descriptor, int fd)
{
    atomic_store(&descriptor->is_private, false);
    descriptor->current = -1;
    descriptor_replace(descriptor, fd);
}
