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
        return KIND_STUB;
    }
}

void qualify_shared_names(struct builder *builder)
{
    const GPtrArray *functions = builder->profile->functions;
    g_autoptr(GHashTable) runtime_of_name = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) shared_names = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < functions->len; i++) {
        const struct function *function = functions->pdata[i];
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
