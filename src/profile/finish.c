#include "profile/finish.h"

#include "capture/write/appendix.h"
#include "profile/symbols/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A finished capture, open for more chunks. */
struct appender {
    struct chunk chunk;
    const char *path;
    int fd;
    int status; /* 0, or the first error as a negative errno */
};

static void appender_open(struct appender *appender, const char *path)
{
    *appender = (struct appender){.path = path, .fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC)};
    appender->status = appender->fd < 0 ? -errno : 0;
    chunk_init(&appender->chunk, g_malloc(CAPTURE_MAX_PAYLOAD), CAPTURE_MAX_PAYLOAD);
}

static void keep_first_error(struct appender *appender, int status)
{
    if (appender->status == 0)
        appender->status = status;
}

static bool appender_close(struct appender *appender, GError **error)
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
    keep_first_error(&appender, appendix_write_note(&appender.chunk, appender.fd, text));
    return appender_close(&appender, error);
}

bool profile_save_told(const char *path, const char *note, GError **error)
{
    g_autofree char *text = g_strconcat(TOLD_PREFIX, note, NULL);
    return profile_save_note(path, text, error);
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

bool profile_save_unsampled(const struct profile *profile, const char *path, uint64_t ns,
                            GError **error)
{
    const struct process *process = last_image_of_first_process(profile);
    if (!process)
        return true;
    struct unsampled_time unsampled = {.pid = process->pid,
                                       .stream = process->stream,
                                       .parent_pid = process->parent_pid,
                                       .machine = process->machine,
                                       .program = process->name,
                                       .start_ns = process->start_ns,
                                       .end_ns = profile->start_ns + profile->duration_ns,
                                       .cpu_ns = ns};
    struct appender appender;
    appender_open(&appender, path);
    keep_first_error(&appender, appendix_write_unsampled(&appender.chunk, appender.fd, &unsampled));
    return appender_close(&appender, error);
}

static struct symbols_writer begin_symbols(struct chunk *chunk, const struct origin *origin)
{
    struct symbols_subject subject = {.quality = origin->quality};
    if (origin->process) {
        subject.is_generated_code = true;
        subject.pid = origin->process->pid;
        subject.stream = origin->process->stream;
        return symbols_begin(chunk, &subject);
    }
    g_autoptr(GString) build_id = parse_build_id(origin->file.build_id);
    subject.module =
        (struct recorded_module){.path = {origin->file.path, strlen(origin->file.path)},
                                 .build_id = {build_id->str, build_id->len},
                                 .start = origin->mapping.start,
                                 .end = origin->mapping.end,
                                 .file_size = origin->file.size,
                                 .modified_ns = origin->file.modified_ns};
    return symbols_begin(chunk, &subject);
}

/* `text` is interned, so its address identifies it. */
static struct numbered_text number_text(GHashTable *numbers, const char *text)
{
    void *number;
    if (!g_hash_table_lookup_extended(numbers, text, NULL, &number)) {
        number = GUINT_TO_POINTER(g_hash_table_size(numbers));
        g_hash_table_insert(numbers, (char *)text, number);
    }
    return (struct numbered_text){GPOINTER_TO_UINT(number), text};
}

/* Saves one record of sites, from `next` on. Returns the first that it left out. */
static size_t save_sites(struct appender *appender, const struct origin *origin, size_t next)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    struct symbols_writer writer = begin_symbols(&appender->chunk, origin);
    for (; next < origin->sites->len && !symbols_are_full(&writer); next++) {
        const struct site *site = origin->sites->pdata[next];
        if (!site->must_save)
            continue;
        symbols_put_site(&writer, site->address, site->frame_count);
        for (size_t i = 0; i < site->frame_count; i++) {
            struct numbered_text name = number_text(numbers, site->frames[i].function->name);
            struct numbered_text file = number_text(numbers, site->frames[i].file);
            symbols_put_frame(&writer, name, file, site->frames[i].line);
        }
    }
    keep_first_error(appender, symbols_write(&writer, appender->fd));
    return next;
}

static void save_origin(struct appender *appender, const struct origin *origin)
{
    for (size_t next = 0; next < origin->sites->len;) {
        const struct site *site = origin->sites->pdata[next];
        next = site->must_save ? save_sites(appender, origin, next) : next + 1;
    }
}

bool profile_save_symbols(const struct profile *profile, const char *path, GError **error)
{
    struct appender appender;
    appender_open(&appender, path);
    for (size_t i = 0; i < profile->builder->origins->len; i++)
        save_origin(&appender, profile->builder->origins->pdata[i]);
    return appender_close(&appender, error);
}
