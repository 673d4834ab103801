#include "sampler/writer_pause.h"

#include "events/arming.h"
#include "os/fd_passing.h"
#include "os/handler/kernel.h"
#include "os/safe_open.h"
#include "os/system.h"
#include "sampler/control.h"
#include "sampler/recording.h"
#include "sampler/state.h"
#include "writer/host_likeness.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

static struct descriptor *const descriptor = &sampler.output.descriptor;

static int send_own_descriptor(void)
{
    struct sockaddr_un address = abstract_address(sampler.mailbox);
    return mailbox_send(&address, 0, descriptor_get(descriptor)) ? 0 : -EIO;
}

int copy_writers_descriptor(void)
{
    uint64_t unused;
    struct sockaddr_un address = abstract_address(sampler.mailbox = random_number());
    int mailbox = mailbox_open(&address);
    if (mailbox < 0)
        return -1;
    int fd = writer_run(&sampler.writer, send_own_descriptor, HOST_PATIENCE_NS) == 0
                 ? receive_descriptor(mailbox, 0, &unused)
                 : -1;
    close(mailbox);
    if (fd < 0 || descriptor_matches(descriptor, fd))
        return fd;
    close(fd);
    return -1;
}

bool can_open_capture(void)
{
    const char *path = output_path(&sampler.output);
    return !path || faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

static int duplicate_capture(void)
{
    int fd = can_open_capture() ? open_capture(output_path(&sampler.output), false) : -1;
    return fd >= 0 ? fd : copy_writers_descriptor();
}

/* A seccomp filter may be one that the caller has added since the writer began. */
bool writer_has_other_rights(void)
{
    int32_t tid = (int32_t)atomic_load(&sampler.writer.tid);
    return tid &&
           (capabilities_differ_from(tid) || kernel_call(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0) != 0);
}

bool writer_pause_begin(void)
{
    struct writer *writer = &sampler.writer;
    if (!control_is_running() || !writer_is_running(writer) || writer_is_caller(writer))
        return false;
    int saved_errno = errno;
    control_lock();
    /* A stalled writer could not be joined. */
    bool pauses = control_is_running() && writer_is_running(writer) &&
                  writer_run(writer, recording_flush, HOST_PATIENCE_NS) != -ETIMEDOUT;
    if (pauses) {
        bool was_private = descriptor_is_private(descriptor);
        int fd = was_private && output_path(&sampler.output) ? duplicate_capture() : -1;
        writer_stop(writer);
        arming_defer(&sampler.events, false);
        if (was_private)
            descriptor_lost(descriptor, fd);
    } else {
        control_unlock();
    }
    errno = saved_errno;
    return pauses;
}

void writer_pause_end(void)
{
    int saved_errno = errno;
    /* After unshare(CLONE_NEWPID) no thread can be made; the queue is then drained at the end. */
    control_start_writer();
    control_unlock();
    errno = saved_errno;
}
