#include "writer/descriptor.h"

#include "os/handler/kernel.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

/* Out of the way of hosts that expect the lowest numbers, and below the usual limit of 1,024. */
enum { HIGH_NUMBER = 1000, UNSHARE_WHILE_CLOSING = 2 };

static int current = -1, original = -1;
static atomic_bool is_private;
static struct stat identity;

bool descriptor_is_private(void)
{
    return atomic_load(&is_private);
}

bool descriptor_matches(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_dev == identity.st_dev &&
           status.st_ino == identity.st_ino && (fcntl(fd, F_GETFL) & O_APPEND);
}

int descriptor_get(void)
{
    if (current >= 0 && !descriptor_is_private() && !descriptor_matches(current))
        current = -1;
    return current;
}

void descriptor_replace(int fd)
{
    if (descriptor_get() >= 0 && current != fd)
        close(current);
    current = fd;
    if (fd >= 0)
        fstat(fd, &identity);
}

void descriptor_move_aside(void)
{
    if (descriptor_is_private() || current < 0 || current >= HIGH_NUMBER)
        return;
    int high = fcntl(current, F_DUPFD_CLOEXEC, HIGH_NUMBER);
    if (high >= 0) {
        close(current);
        current = high;
    }
}

void descriptor_isolate(bool is_wanted)
{
    /* Linux 5.9 and later. */
    if (!is_wanted || descriptor_get() < 0 ||
        kernel_call(CLOSE_RANGE_CALL, current + 1, UINT_MAX, UNSHARE_WHILE_CLOSING, 0) != 0) {
        descriptor_move_aside();
        return;
    }
    if (current > 0)
        kernel_call(CLOSE_RANGE_CALL, 0, current - 1, 0, 0);
    original = current;
    atomic_store(&is_private, true);
}

void descriptor_close_original(void)
{
    if (original >= 0)
        close(original);
    original = -1;
}

void descriptor_lost(int fd)
{
    atomic_store(&is_private, false);
    current = -1;
    descriptor_replace(fd);
}
