#include "sampler/writer_pause.h"

#include "events/arming.h"
#include "options/file_name.h"
#include "os/fd_passing.h"
#include "os/handler/kernel.h"
#include "os/system.h"
#include "sampler/control.h"
#include "sampler/recording.h"
#include "sampler/state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { CAPABILITY_VERSION_3 = 0x20080522 };

static struct descriptor *const descriptor = &sampler.output.descriptor;

static int send_descriptor(void)
{
    return mailbox_send(sampler.mailbox, 0, descriptor_get(descriptor)) ? 0 : -EIO;
}

int copy_writers_descriptor(void)
{
    uint64_t unused;
    int mailbox = mailbox_open(sampler.mailbox = (uint32_t)random_number()), fd = -1;
    if (mailbox < 0)
        return -1;
    bool received = writer_run(&sampler.writer, send_descriptor, HOST_PATIENCE_NS) == 0 &&
                    mailbox_receive(mailbox, 0, &unused, &fd);
    close(mailbox);
    if (received && !descriptor_matches(descriptor, fd))
        close(fd);
    return received && descriptor_matches(descriptor, fd) ? fd : -1;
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

struct capabilities {
    uint32_t sets[6];
};

static struct capabilities capabilities_of(int32_t tid)
{
    struct capabilities capabilities = {0};
    int32_t request[] = {CAPABILITY_VERSION_3, tid};
    kernel_call(SYS_capget, (long)request, (long)capabilities.sets, 0, 0);
    return capabilities;
}

bool writer_has_other_rights(void)
{
    struct capabilities callers = capabilities_of(0);
    struct capabilities writers = capabilities_of((int32_t)atomic_load(&sampler.writer.tid));
    return memcmp(&callers, &writers, sizeof callers) != 0;
}

bool writer_pause_begin(void)
{
    struct writer *writer = &sampler.writer;
    if (!control_is_running() || writer_is_caller(writer))
        return false;
    int saved_errno = errno;
    control_lock();
    /* A stalled writer could not be joined. */
    bool pauses = control_is_running() && writer_is_running(writer) &&
                  writer_run(writer, recording_flush, HOST_PATIENCE_NS) != -ETIMEDOUT;
    if (pauses) {
        bool was_private = descriptor_is_private(descriptor);
        int fd = was_private ? duplicate_capture() : -1;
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
