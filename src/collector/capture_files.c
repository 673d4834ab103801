#include "collector/capture_files.h"

#include "options/file_name.h"
#include "os/handler/kernel.h"
#include "os/safe_open.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A process that calls exec is back well within this. */
#define IDLE_NS (2 * NS_PER_SECOND)

void capture_files_init(struct capture_files *files, const struct options *options,
                        capture_finisher *finish, void *finish_data)
{
    bool is_standard_output = strcmp(options->file, "-") == 0;
    *files = (struct capture_files){
        .options = options,
        .standard_output = is_standard_output ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1,
        .finish = finish,
        .finish_data = finish_data,
        .open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .begun = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    /* This process will close its own, and then the name would mean something else. */
    struct stat named, own;
    if (stat(options->file, &named) == 0 && g_file_test(options->file, G_FILE_TEST_IS_SYMLINK) &&
        fstat(STDOUT_FILENO, &own) == 0 && named.st_dev == own.st_dev && named.st_ino == own.st_ino)
        files->standard_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
}

bool names_one_file(const struct options *options)
{
    return !pattern_has(options->file, "ptn") && !options->loop_ns;
}

/* Names are added to a capture by reading it again, which a pipe or a device does not allow. */
static int open_spool(void)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("sigwalk-XXXXXX", &path, NULL);
    if (fd < 0)
        return -errno;
    unlink(path);
    fcntl(fd, F_SETFL, O_APPEND);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

static int open_file(const struct capture_files *files, struct capture_file *file, const char *name,
                     bool is_new)
{
    if (options_report_format(files->options)) {
        file->report = g_strdup(name);
        file->path = files->options->loop_ns
                         ? g_strdup_printf("%s.%" PRIu64 ".data", name, files->loop_number)
                         : g_strconcat(name, ".data", NULL);
        return open_capture(file->path, is_new);
    }
    file->path = g_strdup(name);
    struct stat status;
    int fd = files->standard_output >= 0 ? fcntl(files->standard_output, F_DUPFD_CLOEXEC, 3)
                                         : open_capture(name, is_new);
    if (fd < 0 ||
        (files->standard_output < 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
        return fd;
    file->stream = fd;
    return open_spool();
}

struct capture_file *capture_files_take(struct capture_files *files, int32_t pid, char **problem)
{
    char name[PATH_MAX] = "";
    struct name_values values = {(uint32_t)pid, files->loop_seconds, files->loop_number};
    bool fits = pattern_expand(files->options->file, &values, name);
    struct capture_file *file = g_hash_table_lookup(files->open, name);
    if (!file) {
        file = g_new0(struct capture_file, 1);
        file->stream = -1;
        bool is_new = g_hash_table_add(files->begun, g_strdup(name));
        if ((file->fd = fits ? open_file(files, file, name, is_new) : -ENAMETOOLONG) < 0) {
            *problem = g_strdup_printf("cannot write %s: %s", name, open_error_text(file->fd));
            capture_file_free(file);
            return NULL;
        }
        g_hash_table_insert(files->open, g_strdup(name), file);
    }
    file->users++;
    return file;
}

void capture_files_give_back(struct capture_file *file, uint64_t now_ns)
{
    file->users--;
    file->idle_since_ns = now_ns;
}

static void finish_idle_since(struct capture_files *files, uint64_t latest_ns)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, files->open);
    for (struct capture_file *file; g_hash_table_iter_next(&all, NULL, (void **)&file);) {
        if (file->users == 0 && file->idle_since_ns <= latest_ns) {
            g_hash_table_iter_remove(&all);
            files->finish(file, files->finish_data);
        }
    }
}

void capture_files_finish_idle(struct capture_files *files, uint64_t now_ns)
{
    if (pattern_has(files->options->file, "p"))
        finish_idle_since(files, now_ns - IDLE_NS);
}

void capture_files_turn(struct capture_files *files, uint64_t loop_number, uint64_t start_real_ns)
{
    finish_idle_since(files, UINT64_MAX);
    g_hash_table_remove_all(files->begun);
    files->loop_number = loop_number;
    files->loop_seconds = start_real_ns / NS_PER_SECOND;
}

void capture_file_free(struct capture_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    if (file->stream >= 0)
        close(file->stream);
    g_free(file->path);
    g_free(file->report);
    g_free(file);
}
