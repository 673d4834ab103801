#include "os/safe_open.h"

#include "os/handler/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As the kernel's fs.protected_symlinks has it, which may be off and covers sticky folders only. */
static bool is_planted(int folder, const struct stat *entry)
{
    struct stat parent;
    return entry->st_uid != geteuid() && entry->st_uid != 0 &&
           (fstatat(folder, ".", &parent, 0) != 0 ||
            ((parent.st_mode & (S_IWGRP | S_IWOTH)) && parent.st_uid != entry->st_uid));
}

/* Only a link that was seen and trusted is followed, so none can be slipped in after the look. */
static int open_in(int folder, const char *name, int flags)
{
    struct stat entry;
    bool is_link =
        fstatat(folder, name, &entry, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(entry.st_mode);
    if (is_link && is_planted(folder, &entry))
        return -EPERM;
    int fd = openat(folder, name, flags | O_CLOEXEC | O_NOCTTY | (is_link ? 0 : O_NOFOLLOW), 0666);
    return fd < 0 ? -errno : fd;
}

/* Opens the folder that holds the path's last part, which it copies to `name`. */
static int open_parent(const char *path, char name[NAME_MAX + 1])
{
    /* Nobody can plant a link in the root, which qemu-user would swap for its own. */
    const char *top_end = path[0] == '/' ? strchr(path + 1, '/') : NULL;
    size_t top_length = top_end && top_end - path <= NAME_MAX ? (size_t)(top_end - path) : 0;
    snprintf(name, NAME_MAX + 1, "%.*s", top_length ? (int)top_length : 1,
             *path == '/' ? path : ".");
    path += top_length;
    int folder = open(name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (folder = folder < 0 ? -errno : folder; folder >= 0;) {
        path += strspn(path, "/");
        size_t length = strcspn(path, "/");
        int next = -ENAMETOOLONG;
        if (length <= NAME_MAX) {
            snprintf(name, NAME_MAX + 1, "%.*s", length ? (int)length : 1, length ? path : ".");
            if (!*(path += length))
                break;
            next = open_in(folder, name, O_PATH | O_DIRECTORY);
        }
        close(folder);
        folder = next;
    }
    return folder;
}

int open_safely(const char *path, int flags)
{
    char name[NAME_MAX + 1];
    int folder = open_parent(path, name);
    if (folder < 0)
        return folder;
    int fd = open_in(folder, name, flags | O_CREAT);
    close(folder);
    return fd;
}

/* Returns more flags for opening, or a negative errno. */
static int make_way(int folder, const char *name)
{
    struct stat entry;
    char old[NAME_MAX + sizeof ".old"];
    if (fstatat(folder, name, &entry, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    if (!S_ISREG(entry.st_mode))
        return O_TRUNC;
    if (entry.st_size == 0 && !is_planted(folder, &entry))
        return 0;
    /* ext4 takes a rename over a file, or a truncation, as a cue to start writing to the disk. */
    snprintf(old, sizeof old, "%s.old", name);
    unlinkat(folder, old, 0);
    /* A pusher with --keep may have just removed it. */
    return renameat(folder, name, folder, old) == 0 || errno == ENOENT ? 0 : -errno;
}

/* A descriptor that only writes can take only exclusive locks, so each takes a byte of its own. */
static void show_writer(int fd)
{
    off_t byte = CAPTURE_PUSHER_LOCK + 1 + (off_t)read_clock(CLOCK_MONOTONIC);
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = byte, .l_len = 1});
}

bool capture_has_writer(const char *path)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = CAPTURE_PUSHER_LOCK + 1};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool is_locked = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_locked;
}

int open_capture(const char *path, bool is_new)
{
    char name[NAME_MAX + 1];
    int folder = open_parent(path, name);
    if (folder < 0)
        return folder;
    int flags = is_new ? make_way(folder, name) : 0;
    /* Opening a pipe that has no reader must fail, not hang the host. */
    int fd = flags < 0 ? flags
                       : open_in(folder, name, flags | O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK);
    close(folder);
    if (fd >= 0) {
        fcntl(fd, F_SETFL, O_APPEND);
        show_writer(fd);
    }
    return fd;
}

const char *open_error_text(int negative_errno)
{
    return negative_errno == -EPERM
               ? "it is protected, or another user has put a link or file there in a shared folder"
               : strerror(-negative_errno);
}
