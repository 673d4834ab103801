#include "cli/push/outgoing.h"

#include "capture/read/chunks.h"
#include "capture/write/appendix.h"
#include "os/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_progress(struct outgoing *capture)
{
    struct stat status;
    if (fstat(capture->fd, &status) != 0)
        return errno;
    struct chunk_reader reader;
    struct chunk_header header;
    struct record_reader records;
    chunk_reader_init(&reader, capture->fd, (uint64_t)status.st_size);
    while (chunk_reader_next(&reader, &header, &records)) {
        if (header.pid != CAPTURE_OUTSIDE_PID) {
            capture->samples_end = reader.offset;
            continue;
        }
        uint64_t start = reader.offset - sizeof header - header.payload_size;
        for (struct record record; record_next(&records, &record);)
            if (record.tag == RECORD_PUSHED)
                capture->sent_end = MAX(capture->sent_end, MIN(record.pushed_end, start));
    }
    capture->is_foreign = status.st_size > 0 && reader.intact == 0;
    chunk_reader_release(&reader);
    return reader.error;
}

bool outgoing_open(struct outgoing *capture, const char *path, bool to_send)
{
    int mode = to_send ? O_RDWR | O_APPEND : O_RDONLY;
    *capture = (struct outgoing){.fd = open(path, mode | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)};
    if (capture->fd < 0)
        return false;
    struct flock lock = {.l_type = F_WRLCK, .l_start = CAPTURE_PUSHER_LOCK, .l_len = 1};
    int error =
        to_send && fcntl(capture->fd, F_OFD_SETLKW, &lock) != 0 ? errno : read_progress(capture);
    if (error)
        outgoing_close(capture);
    errno = error;
    return !error;
}

void outgoing_close(struct outgoing *capture)
{
    if (capture->fd >= 0)
        close(capture->fd);
    capture->fd = -1;
}

struct profile *outgoing_load(const struct outgoing *capture, struct profile_request *request,
                              GError **error)
{
    *request =
        (struct profile_request){.detail = DETAIL_THREADS | DETAIL_LABELS | DETAIL_ALL_METRICS,
                                 .first_byte = capture->sent_end,
                                 .end_byte = capture->samples_end};
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", capture->fd);
    return profile_load((const char *[]){path, NULL}, request, error);
}

int outgoing_mark_sent(const struct outgoing *capture)
{
    struct stat status;
    struct chunk chunk;
    uint8_t memory[sizeof(struct chunk_header) + 4 * (size_t)MAX_NUMBER_SIZE];
    chunk_init(&chunk, memory, sizeof memory);
    if (fstat(capture->fd, &status) != 0)
        return -errno;
    int result = appendix_write_pushed(&chunk, capture->fd, capture->samples_end);
    /* Files are sent and removed in the order of this time. */
    futimens(capture->fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, status.st_mtim});
    fsync(capture->fd);
    return result;
}
