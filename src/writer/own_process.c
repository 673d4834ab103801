#include "writer/own_process.h"

#include "os/handler/kernel.h"
#include "os/program.h"
#include "os/system.h"
#include "walk/walker.h"
#include "writer/saved_symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The linker's name for the header of the file that holds this code. */
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

static bool is_loaded(uint32_t module)
{
    struct sigwalk_frame frame;
    walk_native_frame(sigwalk_module_get(module)->start, &frame);
    return frame.module == module;
}

static bool is_anonymous(const char *name)
{
    return strncmp(name, "/anon_hugepage", 14) == 0 || strncmp(name, "[anon", 5) == 0;
}

/* Lines read "start-end permissions offset device inode path", in order of address. */
static bool search_maps(int fd, uint64_t address, char path[PATH_MAX])
{
    char text[2 * PATH_MAX];
    size_t held = 0;
    for (ssize_t count; (count = read(fd, text + held, sizeof text - held)) > 0;) {
        char *line = text, *limit = text + held + count;
        for (char *end; (end = memchr(line, '\n', (size_t)(limit - line))); line = end + 1) {
            *end = '\0';
            uint64_t start = strtoull(line, &line, 16);
            if (address >= strtoull(line + 1, &line, 16))
                continue;
            const char *name = strpbrk(line, "/[");
            return address >= start && name && !is_anonymous(name) &&
                   snprintf(path, PATH_MAX, "%s", name) < PATH_MAX;
        }
        held = (size_t)(limit - line);
        memmove(text, line, held);
    }
    return false;
}

static bool mapped_path(uint64_t address, char path[PATH_MAX])
{
    /* /proc/self/maps is empty once the main thread has gone. */
    int fd = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool found = search_maps(fd, address, path);
    close(fd);
    return found;
}

static void find_module_file(void *unused, uint32_t id, struct module_file *file)
{
    (void)unused;
    static const char deleted[] = " (deleted)";
    const struct sigwalk_module *module = sigwalk_module_get(id);
    const char *name = module->loader_name;
    bool replaced = false;

    /* Only the kernel knows where a relative path led, and whether the file has been replaced,
     * which matters when no build id can tell. */
    bool ask_kernel = name[0] != '/' || module->build_id_size == 0 || path_names_descriptor(name);
    /* Another library may take the address meanwhile. */
    if (ask_kernel && is_loaded(id) && mapped_path(module->start, file->path) && is_loaded(id)) {
        size_t length = strlen(file->path), kept = length - strlen(deleted);
        replaced = length > strlen(deleted) && strcmp(file->path + kept, deleted) == 0;
        file->path[replaced ? kept : length] = '\0';
    } else if (!name[0]) {
        /* Its code has been moved to huge pages. */
        memcpy(file->path, own_program()->path, PATH_MAX);
    } else if (!strchr(name, '/') || !make_absolute(name, file->path, PATH_MAX)) {
        snprintf(file->path, PATH_MAX, "%s", name);
    }

    struct stat status;
    file->exists = !replaced && file->path[0] == '/' && stat(file->path, &status) == 0;
    file->size = file->exists ? (uint64_t)status.st_size : 0;
    file->modified_ns = file->exists ? nanoseconds_of(status.st_mtim) : 0;
}

static const struct sigwalk_module *get_module(void *unused, uint32_t id)
{
    (void)unused;
    return sigwalk_module_get(id);
}

static const struct sigwalk_name *get_name(void *unused, uint32_t id)
{
    (void)unused;
    return sigwalk_name_get(id);
}

static const char *get_runtime(void *unused, uint32_t id)
{
    (void)unused;
    return sigwalk_runtime_name(id);
}

static void visit_exports(void *unused, uint32_t module, export_visitor *visit, void *data)
{
    (void)unused;
    const char *path = sigwalk_module_get(module)->loader_name;
    if (strcmp(path, "[vdso]") != 0)
        symbols_save(module, *path ? path : "/proc/thread-self/exe");
    if (!symbols_visit_saved(module, visit, data))
        walk_visit_exports(module, visit, data);
}

const struct own_program *own_program(void)
{
    static struct own_program program;
    static atomic_bool is_known;
    if (atomic_load(&is_known))
        return &program;
    ssize_t size =
        read_small_file("/proc/thread-self/cmdline", program.arguments, sizeof program.arguments);
    program.argument_bytes = size > 0 ? (size_t)size : 0;
    if (readlink("/proc/thread-self/exe", program.path, sizeof program.path - 1) < 0)
        program.path[0] = '\0';
    program.machine = __ehdr_start.e_machine;
    atomic_store(&is_known, true);
    return &program;
}

struct encoder *own_encoder_create(const char *path)
{
    static const struct code_lookup lookup = {.module = get_module,
                                              .name = get_name,
                                              .runtime = get_runtime,
                                              .find_file = find_module_file,
                                              .visit_exports = visit_exports,
                                              .stop_name = sigwalk_stop_name};
    struct encoder *encoder = encoder_create(path, &lookup);
    if (!encoder)
        return NULL;
    struct process_image *image = encoder_image(encoder);
    image->pid = (uint32_t)getpid();
    image->parent_pid = (uint32_t)getppid();
    const struct own_program *program = own_program();
    image->machine = program->machine;
    image->argument_bytes = program->argument_bytes;
    memcpy(image->arguments, program->arguments, program->argument_bytes);
    return encoder;
}
