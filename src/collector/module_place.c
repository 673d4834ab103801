#include "collector/module_place.h"

#include "collector/proc.h"
#include "os/handler/kernel.h"

#include <inttypes.h>
#include <string.h>

#define DELETED " (deleted)"

static bool strip_deleted(char *path)
{
    bool is_deleted = g_str_has_suffix(path, DELETED);
    if (is_deleted)
        path[strlen(path) - strlen(DELETED)] = '\0';
    return is_deleted;
}

static char *follow_link(pid_t pid, const char *name)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/%s", pid, name);
    return g_file_read_link(link, NULL);
}

static char *path_from_loader(pid_t pid, const char *path, const char *program)
{
    if (!*path)
        return g_strdup(program);
    g_autofree char *folder = *path != '/' && strchr(path, '/') ? follow_link(pid, "cwd") : NULL;
    return folder ? g_canonicalize_filename(path, folder) : g_strdup(path);
}

static struct kept_file *keep_from_proc(pid_t pid, const char *path, const char *name)
{
    g_autofree char *source = g_strdup_printf("/proc/%d/%s", pid, name);
    return kept_file_take(path, source);
}

/* A link in /proc still leads to a file that has no name. */
static struct kept_file *keep_if_linked(pid_t pid, const char *path, const char *name)
{
    g_autofree char *target = follow_link(pid, name);
    return target && strip_deleted(target) && strcmp(target, path) == 0
               ? keep_from_proc(pid, path, name)
               : NULL;
}

/* Only root may follow a link in map_files. Several descriptors may have one memfd's name, and then
 * the inode tells. */
static struct kept_file *keep_deleted(pid_t pid, const char *path, const struct mapped_file *mapped)
{
    g_autofree char *range =
        g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, mapped->start, mapped->end);
    struct kept_file *kept = keep_if_linked(pid, path, "exe");
    if (!kept)
        kept = keep_from_proc(pid, path, range);
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) descriptors = kept ? NULL : g_dir_open(folder, 0, NULL);
    for (const char *fd; !kept && descriptors && (fd = g_dir_read_name(descriptors));) {
        g_autofree char *name = g_strconcat("fd/", fd, NULL);
        g_autofree char *link = g_build_filename(folder, fd, NULL);
        struct stat status;
        if (stat(link, &status) == 0 && status.st_ino == mapped->inode)
            kept = keep_if_linked(pid, path, name);
    }
    return kept;
}

static struct kept_file *keep_named(pid_t pid, const char *path)
{
    /* In a container, the same path may lead to another file. */
    g_autofree char *under_root = g_strconcat("root", path, NULL);
    struct kept_file *kept = keep_from_proc(pid, path, under_root);
    return kept ? kept : kept_file_take(path, path);
}

/* Only the kernel knows where a relative path led, what a path means under another root, and
 * whether the file has been replaced. But by now another library may have taken the address, so its
 * answer counts only if it could be the same file. Code that was moved to huge pages has none. */
struct module_place module_place_find(pid_t pid, const struct sigwalk_module *module,
                                      const char *program)
{
    struct module_place place = {.path = path_from_loader(pid, module->path, program)};
    place.was_deleted = !*module->path && strip_deleted(place.path);
    bool exists = place.path[0] == '/' && !path_names_descriptor(place.path) &&
                  g_file_test(place.path, G_FILE_TEST_EXISTS);

    struct mapped_file mapped = find_mapped_file(pid, module->start, module->end);
    /* libz.so.1 is a link to libz.so.1.2.13. */
    if (mapped.path && (!*module->path || !exists ||
                        g_str_has_prefix(base_name(mapped.path), base_name(place.path)))) {
        place.was_deleted = strip_deleted(mapped.path);
        bool keeps_loaders_name =
            exists && !place.was_deleted && module->path[0] == '/' && module->build_id_size > 0;
        if (!keeps_loaders_name) {
            g_free(place.path);
            place.path = g_steal_pointer(&mapped.path);
        }
    }
    g_free(mapped.path);
    if (place.path[0] == '/')
        place.kept = place.was_deleted ? keep_deleted(pid, place.path, &mapped)
                                       : keep_named(pid, place.path);
    return place;
}

void module_place_release(struct module_place *place)
{
    g_clear_pointer(&place->kept, kept_file_give_back);
    g_free(place->path);
}

void module_place_describe(const struct module_place *place, struct module_file *file)
{
    struct stat named;
    const struct stat *status = place->kept ? kept_file_status(place->kept) : NULL;
    bool is_named = !place->was_deleted && place->path[0] == '/' && stat(place->path, &named) == 0;
    g_strlcpy(file->path, place->path, sizeof file->path);
    file->exists = is_named && (!status || named.st_size == status->st_size);
    status = status ? status : is_named ? &named : NULL;
    file->size = status ? (uint64_t)status->st_size : 0;
    file->modified_ns = status ? nanoseconds_of(status->st_mtim) : 0;
}
