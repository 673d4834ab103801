/* Names addresses one at a time, for embedders. Reports name theirs all at once. */
#include "profile/symbols/origin.h"

#include <sigwalk/symbolizer.h>

#include <errno.h>
#include <inttypes.h>

struct sigwalk_symbolizer {
    struct builder *builder; /* for its strings, objects and notes */
    GPtrArray *binaries;
};

struct known_file {
    struct binary *binary; /* or NULL */
    const char *path;
};

/* What is at one address of a file. */
struct answer {
    struct builder *builder;
    const struct known_file *file;
    uint64_t address;
    uint32_t flags;
    const struct sigwalk_named_frame **frames;
    size_t count;
};

struct sigwalk_symbolizer *sigwalk_symbolizer_open(void)
{
    static const struct profile_request request = {0};
    struct sigwalk_symbolizer *symbolizer = g_new(struct sigwalk_symbolizer, 1);
    symbolizer->builder = builder_new(&request);
    symbolizer->builder->pass = PASS_COUNT;
    symbolizer->binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_close);
    return symbolizer;
}

/* The file that this process has mapped at an address, or NULL. g_free() it. */
static char *own_mapped_path(uint64_t address)
{
    g_autofree char *maps = NULL;
    g_file_get_contents("/proc/thread-self/maps", &maps, NULL, NULL);
    for (char *rest = maps, *line; (line = strsep(&rest, "\n")) && *line;) {
        uint64_t start = g_ascii_strtoull(line, &line, 16);
        if (address >= start && address < g_ascii_strtoull(line + 1, &line, 16))
            return g_strdup(strchr(line, '/'));
    }
    return NULL;
}

/* A relative path is lost with a change of folder, and a program may be replaced while it runs.
 * The kernel still knows both, and a build id tells whether it has the right file. */
static struct binary *open_module(const struct sigwalk_module *module, const char *build_id,
                                  const char **problem)
{
    struct file_identity identity = {.path = module->path, .build_id = *build_id ? build_id : NULL};
    struct binary *binary = binary_open(&identity, problem);
    if (binary || !identity.build_id)
        return binary;
    g_autofree char *mapped = own_mapped_path(module->start);
    const char *others[] = {mapped, "/proc/thread-self/exe"};
    for (size_t i = 0; i < G_N_ELEMENTS(others) && !binary; i++)
        if ((identity.path = others[i]))
            binary = binary_open(&identity, &(const char *){NULL});
    return binary;
}

static const struct known_file *file_of(struct sigwalk_symbolizer *symbolizer,
                                        const struct sigwalk_module *module)
{
    struct builder *builder = symbolizer->builder;
    g_autofree char *build_id = spell_build_id(module->build_id, module->build_id_size);
    const char *path = intern_text(builder, module->path), *problem = NULL;
    uint64_t key[] = {OBJECT_ORIGIN, (uintptr_t)path, (uintptr_t)intern_text(builder, build_id)};
    bool is_new;
    struct known_file *file = intern_object(builder, key, sizeof key, sizeof *file, &is_new);
    if (!is_new)
        return file;
    *file = (struct known_file){open_module(module, build_id, &problem), path};
    if (file->binary)
        g_ptr_array_add(symbolizer->binaries, file->binary);
    else
        add_note(builder, "%s %s, so its code has no names", path, problem);
    return file;
}

static const char *outermost_name(const struct answer *answer)
{
    const struct known_file *file = answer->file;
    struct extent extent = {.start = answer->address};
    g_autofree char *name =
        file->binary ? binary_function(file->binary, answer->address, &extent) : NULL;
    const char *slash = strrchr(file->path, '/');
    if (!name)
        name = g_strdup_printf("%s+0x%" PRIx64, slash ? slash + 1 : file->path, extent.start);
    return intern_text(answer->builder, name);
}

static void take_frames(G_GNUC_UNUSED size_t index, struct named_frame *found, size_t depth,
                        void *data)
{
    struct answer *answer = data;
    struct builder *builder = answer->builder;
    struct sigwalk_named_frame *frames = builder_alloc(builder, depth * sizeof *frames);
    answer->frames = builder_alloc(builder, depth * sizeof(void *));
    answer->count = depth;
    for (size_t i = 0; i < depth; i++) {
        frames[i] = (struct sigwalk_named_frame){
            .size = sizeof *frames,
            .function =
                found[i].name ? intern_text(builder, found[i].name) : outermost_name(answer),
            .module = answer->file->path,
            .file = intern_text(builder, found[i].file),
            .address = answer->address,
            .line = found[i].line,
            .position = -1,
            .kind = i + 1 < depth ? SIGWALK_FRAME_INLINED : SIGWALK_FRAME_NATIVE,
            .flags = answer->flags,
            .runtime = ""};
        answer->frames[i] = &frames[i];
    }
}

static const struct answer *answer_at(struct builder *builder, const struct known_file *file,
                                      uint64_t address, uint32_t flags)
{
    uint64_t key[] = {OBJECT_SITE, (uintptr_t)file, address, flags};
    bool is_new;
    struct answer *answer = intern_object(builder, key, sizeof key, sizeof *answer, &is_new);
    if (!is_new)
        return answer;
    *answer = (struct answer){builder, file, address, flags, NULL, 0};
    if (file->binary && !binary_inlines(file->binary, &address, 1, take_frames, answer))
        add_note(builder,
                 "the .dwo or .dwp files of %s cannot be read, so it has no inlined frames",
                 file->path);
    if (!answer->frames)
        take_frames(0, &(struct named_frame){.file = ""}, 1, answer);
    return answer;
}

int sigwalk_symbolize(struct sigwalk_symbolizer *symbolizer, const struct sigwalk_module *module,
                      uint64_t pc, uint32_t flags, const struct sigwalk_named_frame *const **frames)
{
    if (!symbolizer || !module || !frames ||
        module->size < offsetof(struct sigwalk_module, path) + sizeof module->path || !module->path)
        return -EINVAL;
    uint64_t within = flags & SIGWALK_FRAME_INTERRUPTED ? pc : pc - 1;
    if (within < module->start || within >= module->end)
        return -ERANGE;
    const struct answer *answer = answer_at(symbolizer->builder, file_of(symbolizer, module),
                                            within - module->bias, flags & SIGWALK_FRAME_GUESSED);
    *frames = answer->frames;
    return (int)answer->count;
}

const char *sigwalk_symbolizer_warning(const struct sigwalk_symbolizer *symbolizer, size_t index)
{
    const GPtrArray *notes = symbolizer ? symbolizer->builder->profile->notes : NULL;
    return notes && index < notes->len ? notes->pdata[index] : NULL;
}

void sigwalk_symbolizer_close(struct sigwalk_symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    g_ptr_array_unref(symbolizer->binaries);
    builder_free(symbolizer->builder);
    g_free(symbolizer);
}
