#include "profile/appender.h"

#include "profile/finish.h"

#include <sigwalk/sampler.h>

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

void appender_open(struct appender *appender, const char *path)
{
    *appender = (struct appender){.path = path, .fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC)};
    appender->status = appender->fd < 0 ? -errno : 0;
    chunk_init(&appender->chunk, g_malloc(CAPTURE_MAX_PAYLOAD), CAPTURE_MAX_PAYLOAD);
}

void appender_write(struct appender *appender, const struct process *process)
{
    int status = process ? chunk_write(&appender->chunk, appender->fd, process->pid,
                                       process->stream, UINT16_MAX)
                         : chunk_write(&appender->chunk, appender->fd, 0, 0, 0);
    appender->status = appender->status ? appender->status : status;
}

bool appender_close(struct appender *appender, GError **error)
{
    if (appender->fd >= 0)
        close(appender->fd);
    g_free(appender->chunk.bytes);
    return appender->status == 0 ||
           fail(error, "cannot add to %s: %s", appender->path, g_strerror(-appender->status));
}

bool profile_save_note(const char *path, const char *text, GError **error)
{
    struct appender appender;
    appender_open(&appender, path);
    chunk_begin_record(&appender.chunk, RECORD_NOTE);
    chunk_put_string(&appender.chunk, text);
    chunk_end_record(&appender.chunk);
    appender_write(&appender, NULL);
    return appender_close(&appender, error);
}

static const struct process *last_image_of_first_process(const struct profile *profile)
{
    const struct process *first = NULL, *last = NULL;
    for (size_t i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];
        if (!first || process->start_ns < first->start_ns)
            first = process;
        if (process->pid == first->pid)
            last = process;
    }
    return last;
}

static void put_numbers(struct chunk *chunk, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        chunk_put_number(chunk, numbers[i]);
}

bool profile_save_unsampled(const struct profile *profile, const char *path, uint64_t ns,
                            GError **error)
{
    enum { ID = 1, NONE = 0 };
    const struct process *process = last_image_of_first_process(profile);
    if (!process)
        return true;
    struct appender appender;
    struct chunk *chunk = &appender.chunk;
    appender_open(&appender, path);

    chunk_begin_record(chunk, RECORD_PROCESS);
    put_numbers(chunk, (uint64_t[]){process->parent_pid, process->start_ns, process->machine, 1},
                4);
    chunk_put_string(chunk, process->name);
    chunk_end_record(chunk);

    chunk_begin_record(chunk, RECORD_METRIC);
    chunk_put_number(chunk, ID);
    chunk_put_string(chunk, "cpu");
    chunk_put_string(chunk, "nanoseconds");
    chunk_put_number(chunk, NONE);
    chunk_end_record(chunk);

    /* It has no thread, thread name or labels. */
    chunk_begin_record(chunk, RECORD_CONTEXT);
    put_numbers(chunk, (uint64_t[]){ID, ID, SIGWALK_SAMPLE_UNSAMPLED, NONE, NONE, NONE}, 6);
    chunk_end_record(chunk);

    put_numbers(chunk, (uint64_t[]){RECORD_SAMPLE, ID, NONE}, 3);
    chunk_put_signed(
        chunk, (int64_t)((profile->start_ns + profile->duration_ns - process->start_ns) / 1000));
    chunk_put_signed(chunk, (int64_t)ns);
    appender_write(&appender, process);
    return appender_close(&appender, error);
}
