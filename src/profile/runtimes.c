#include "profile/runtimes.h"

#include <sigwalk/frame.h>

#include <string.h>

/* A JVM's hidden class is named as in Pool$$Lambda$57/0x7f22300c. The numbers change from run to
 * run, and would keep the same code apart in a merge or a diff. */
static const char *stable_class_name(struct builder *builder, const char *name)
{
    const char *slash = strrchr(name, '/');
    if (!slash || !g_ascii_isdigit(slash[1]) || slash[1 + strspn(slash + 1, "0123456789abcdefx")])
        return name;
    const char *lambda = g_strrstr_len(name, slash - name, "$$Lambda$");
    return intern_bytes(builder, name,
                        (size_t)((lambda ? lambda + strlen("$$Lambda") : slash) - name));
}

const struct function *intern_method(struct builder *builder, const struct name_record *record)
{
    struct function function = {.holder = intern_recorded(builder, record->holder),
                                .method = intern_recorded(builder, record->method),
                                .signature = intern_recorded(builder, record->signature),
                                .file = intern_recorded(builder, record->file),
                                .runtime = intern_recorded(builder, record->runtime)};
    if (!is_of_other_runtime(&function))
        function.holder = stable_class_name(builder, function.holder);
    if (!is_of_other_runtime(&function) && !*function.holder) /* the class of an alloc event */
        function.method = stable_class_name(builder, function.method);
    g_autofree char *name =
        g_strconcat(function.holder, *function.holder ? "." : "", function.method, NULL);
    function.name = intern_text(builder, *name ? name : "[unknown]");
    return intern_function(builder, function);
}

enum code_kind kind_of_method(const struct function *function, unsigned frame_kind)
{
    switch (frame_kind) {
    case SIGWALK_FRAME_INTERPRETED:
        return KIND_INTERPRETED;
    case SIGWALK_FRAME_BASELINE:
        return is_of_other_runtime(function) ? KIND_BASELINE : KIND_C1;
    case SIGWALK_FRAME_OPTIMIZED:
        return is_of_other_runtime(function) ? KIND_OPTIMIZED : KIND_C2;
    case SIGWALK_FRAME_INLINED:
        return KIND_INLINED;
    default:
        return strcmp(function->name, CAPTURE_OWN_TIME) == 0 ? KIND_MARKER : KIND_STUB;
    }
}

/* Orders by runtime, name and then the file read backwards, so that like endings are neighbours. */
static int compare_namesakes(const void *left, const void *right)
{
    const struct function *a = *(struct function *const *)left,
                          *b = *(struct function *const *)right;
    int order = strcmp(a->runtime, b->runtime);
    order = order ? order : strcmp(a->plain_name, b->plain_name);
    size_t in_a = strlen(a->file), in_b = strlen(b->file);
    while (!order && in_a && in_b)
        order = a->file[--in_a] - b->file[--in_b];
    return order ? order : (in_a > 0) - (in_b > 0);
}

/* How many bytes from the end of its file tell `function` from `other`; 0 if none are needed. */
static size_t telling_length(const struct function *function, const struct function *other)
{
    if (function->runtime != other->runtime || function->plain_name != other->plain_name)
        return 0;
    size_t own = strlen(function->file), theirs = strlen(other->file), shared = 0;
    while (shared < MIN(own, theirs) &&
           function->file[own - shared - 1] == other->file[theirs - shared - 1])
        shared++;
    return shared + 1;
}

/* The shortest run of a path's last parts that has `length` bytes, with the slash before it. */
static const char *path_ending(const char *path, size_t length)
{
    const char *start = path + strlen(path) - MIN(length, strlen(path));
    while (start > path && *start != '/')
        start--;
    return *start == '/' && length <= strlen(start) ? start + 1 : start;
}

static size_t least_telling_length(const struct function *function)
{
    if (!is_python(function))
        return 0;
    /* A package is known by its folder. */
    bool is_package = g_str_has_suffix(function->file, "/__init__.py") ||
                      g_str_has_suffix(function->file, "/__main__.py");
    return is_package ? strlen("/__init__.py") + 1 : 1;
}

static void add_files_to_names(struct builder *builder)
{
    const GPtrArray *all = builder->profile->functions;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < all->len; i++) {
        struct function *function = all->pdata[i];
        if (is_of_other_runtime(function) && *function->file)
            g_ptr_array_add(sorted, function);
    }
    g_ptr_array_sort(sorted, compare_namesakes);
    struct function **functions = (struct function **)sorted->pdata;
    /* Overloads in one file lie together, from `first` up to `past`. */
    for (size_t first = 0, past = 0; first < sorted->len;) {
        const struct function *function = functions[first];
        while (past < sorted->len && compare_namesakes(&functions[first], &functions[past]) == 0)
            past++;
        size_t before = first > 0 ? telling_length(function, functions[first - 1]) : 0;
        size_t after = past < sorted->len ? telling_length(function, functions[past]) : 0;
        size_t length = MAX(least_telling_length(function), MAX(before, after));
        g_autofree char *name =
            g_strdup_printf("%s (%s)", function->name, path_ending(function->file, length));
        for (; first < past; first++)
            if (length)
                functions[first]->name = intern_text(builder, name);
    }
}

void qualify_shared_names(struct builder *builder)
{
    add_files_to_names(builder);
    const GPtrArray *functions = builder->profile->functions;
    g_autoptr(GHashTable) runtime_of_name = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) shared_names = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < functions->len; i++) {
        const struct function *function = functions->pdata[i];
        if (function->is_imported)
            continue;
        const char *runtime = g_hash_table_lookup(runtime_of_name, function->name);
        if (!runtime)
            g_hash_table_insert(runtime_of_name, (char *)function->name, (char *)function->runtime);
        else if (runtime != function->runtime)
            g_hash_table_add(shared_names, (char *)function->name);
    }
    for (size_t i = 0; i < functions->len; i++) {
        struct function *function = functions->pdata[i];
        if (!is_of_other_runtime(function) || !g_hash_table_contains(shared_names, function->name))
            continue;
        g_autofree char *name = g_strdup_printf("%s [%s]", function->name, function->runtime);
        function->name = intern_text(builder, name);
    }
}

/* Appends the type at the start of a descriptor, without its package. Returns the rest. */
static const char *append_java_type(GString *name, const char *descriptor)
{
    static const char letters[] = "BCDFIJSZ";
    static const char *const primitives[] = {"byte", "char", "double", "float",
                                             "int",  "long", "short",  "boolean"};
    size_t dimensions = strspn(descriptor, "[");
    const char *type = descriptor + dimensions, *end = type + strcspn(type, ";)");
    const char *primitive = *type ? strchr(letters, *type) : NULL;
    if (primitive) {
        g_string_append(name, primitives[primitive - letters]);
    } else if (end > type) {
        const char *slash = memrchr(type, '/', (size_t)(end - type));
        const char *start = (slash ? slash : type) + 1;
        g_string_append_len(name, start, end - start);
    }
    while (dimensions-- > 0)
        g_string_append(name, "[]");
    return primitive ? type + 1 : end + (*end == ';');
}

void add_parameters_to_methods(struct builder *builder)
{
    const GPtrArray *functions = builder->profile->functions;
    for (size_t i = 0; i < functions->len; i++) {
        struct function *function = functions->pdata[i];
        if (is_of_other_runtime(function) || *function->signature != '(')
            continue;
        g_autoptr(GString) name = g_string_append_c(g_string_new(function->name), '(');
        for (const char *rest = function->signature + 1; *rest && *rest != ')';) {
            g_string_append(name, rest > function->signature + 1 ? ", " : "");
            rest = append_java_type(name, rest);
        }
        function->name = intern_text(builder, g_string_append_c(name, ')')->str);
    }
}
