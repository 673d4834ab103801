#include "collector/kept_files.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { MOST_FILES = 2048, SPARE_DESCRIPTORS = 256, YOUNG_SECONDS = 60 };

#define LARGEST_COPY (INT64_C(512) << 20)
#define MOST_COPIED_BYTES (INT64_C(2) << 30)

struct kept_file {
    char *path;
    struct stat status; /* of the original */
    int fd;
    unsigned users;
    bool is_copy;
};

static GMutex lock;
static GQueue files = G_QUEUE_INIT; /* oldest first */
static int64_t copied_bytes;

static void drop(struct kept_file *file)
{
    g_queue_remove(&files, file);
    copied_bytes -= file->is_copy ? file->status.st_size : 0;
    close(file->fd);
    g_free(file->path);
    g_free(file);
}

static bool drop_oldest_copy(void)
{
    for (GList *link = files.head; link; link = link->next) {
        if (((struct kept_file *)link->data)->users == 0) {
            drop(link->data);
            return true;
        }
    }
    return false;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           memcmp(&a->st_mtim, &b->st_mtim, sizeof a->st_mtim) == 0;
}

/* Captures and the finishing of them need descriptors too. */
static bool has_room(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    return (files.length < MOST_FILES && files.length + SPARE_DESCRIPTORS < limit.rlim_cur) ||
           drop_oldest_copy();
}

static struct kept_file *take(const char *path, const char *source, const struct stat *status)
{
    for (GList *link = files.head; link; link = link->next) {
        struct kept_file *file = link->data;
        if (is_same_file(&file->status, status) && strcmp(file->path, path) == 0) {
            file->users++;
            return file;
        }
    }
    int fd = has_room() ? open(source, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return NULL;
    struct kept_file file = {.path = g_strdup(path), .status = *status, .fd = fd, .users = 1};
    g_queue_push_tail(&files, g_memdup2(&file, sizeof file));
    return g_queue_peek_tail(&files);
}

struct kept_file *kept_file_take(const char *path, const char *source)
{
    struct stat status;
    /* A process can name anything, and merely opening a device or a pipe has effects. */
    if (stat(source, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    g_mutex_lock(&lock);
    struct kept_file *file = take(path, source, &status);
    g_mutex_unlock(&lock);
    return file;
}

/* What a build or a test has just made, it may soon delete. */
static bool will_last(const struct kept_file *file)
{
    static time_t young_since;
    struct stat now;
    young_since = young_since ? young_since : time(NULL) - YOUNG_SECONDS;
    return stat(file->path, &now) == 0 && is_same_file(&now, &file->status) &&
           now.st_ctim.tv_sec < young_since;
}

static bool replace_with_copy(struct kept_file *file)
{
    off_t size = file->status.st_size, offset = 0;
    while (size <= LARGEST_COPY && copied_bytes + size > MOST_COPIED_BYTES && drop_oldest_copy())
        continue;
    g_autofree char *name = NULL;
    int copy = size <= LARGEST_COPY ? g_file_open_tmp("sigwalk-XXXXXX", &name, NULL) : -1;
    if (copy < 0)
        return false;
    unlink(name);
    while (offset < size && sendfile(copy, file->fd, &offset, (size_t)(size - offset)) > 0)
        continue;
    /* With no build id, a file is known by its size and this time. */
    futimens(copy, (struct timespec[]){file->status.st_mtim, file->status.st_mtim});
    file->is_copy = offset == size && dup3(copy, file->fd, O_CLOEXEC) >= 0;
    copied_bytes += file->is_copy ? size : 0;
    close(copy);
    return file->is_copy;
}

void kept_file_give_back(struct kept_file *file)
{
    g_mutex_lock(&lock);
    if (file->users == 1 && !file->is_copy && (will_last(file) || !replace_with_copy(file)))
        drop(file);
    else
        file->users--;
    g_mutex_unlock(&lock);
}

const struct stat *kept_file_status(const struct kept_file *file)
{
    return &file->status;
}

int kept_files_open(const char *path, size_t index)
{
    int fd = -1;
    g_mutex_lock(&lock);
    for (GList *link = files.tail; link && fd < 0; link = link->prev) {
        const struct kept_file *file = link->data;
        if (strcmp(file->path, path) == 0 && index-- == 0)
            fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    }
    g_mutex_unlock(&lock);
    return fd;
}
