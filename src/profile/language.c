#include "profile/language.h"

const char *const language_names[] = {"java", "python", "go", "js", "native", NULL};

struct clue {
    const char *text;
    enum language language;
};

static enum language language_of_runtime(const char *runtime)
{
    static const struct clue runtimes[] = {{"HotSpot", LANGUAGE_JAVA},
                                           {"CPython", LANGUAGE_PYTHON},
                                           {"Go", LANGUAGE_GO},
                                           {"V8", LANGUAGE_JS},
                                           {"js", LANGUAGE_JS}};
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
        if (g_ascii_strcasecmp(runtime, runtimes[i].text) == 0)
            return runtimes[i].language;
    return LANGUAGE_NONE;
}

/* `text` is a file's name, or a frame's that ends with one, as "run (app.py:12)" does. */
static enum language language_of_file(const char *text)
{
    static const struct clue suffixes[] = {
        {".java", LANGUAGE_JAVA},   {".kt", LANGUAGE_JAVA},  {".scala", LANGUAGE_JAVA},
        {".groovy", LANGUAGE_JAVA}, {".clj", LANGUAGE_JAVA}, {".py", LANGUAGE_PYTHON},
        {".go", LANGUAGE_GO},       {".js", LANGUAGE_JS},    {".mjs", LANGUAGE_JS},
        {".cjs", LANGUAGE_JS},      {".ts", LANGUAGE_JS}};
    const char *dot = strrchr(text, '.');
    for (size_t i = 0; dot && i < G_N_ELEMENTS(suffixes); i++) {
        if (!g_str_has_prefix(dot, suffixes[i].text))
            continue;
        const char *rest = dot + strlen(suffixes[i].text);
        if (!rest[strspn(rest, ":)" G_CSET_DIGITS)])
            return suffixes[i].language;
    }
    return LANGUAGE_NATIVE;
}

/* As in java/util/HashMap.get or App$$Lambda.run: a class, and a method in lower case. */
static bool is_spelled_as_java(const char *name)
{
    const char *dot = strrchr(name, '.'), *holder = dot;
    if (!dot || strpbrk(name, ": +") || !(g_ascii_islower(dot[1]) || dot[1] == '<'))
        return false;
    while (holder > name && !strchr("./", holder[-1]))
        holder--;
    return g_ascii_isupper(*holder);
}

/* Frames from other tools and from perf maps have no runtime, so their names and files tell. */
enum language language_of(const struct source_frame *frame)
{
    const struct function *function = frame->function;
    if (frame->kind == KIND_MARKER || frame->kind == KIND_STUB)
        return LANGUAGE_NONE;
    if (*function->runtime)
        return language_of_runtime(function->runtime);
    if (function->mapping)
        return language_of_file(function->file) == LANGUAGE_GO ? LANGUAGE_GO : LANGUAGE_NATIVE;
    if (g_str_has_prefix(function->name, "JS:") || g_str_has_prefix(function->name, "LazyCompile:"))
        return LANGUAGE_JS;
    enum language language = *function->file               ? language_of_file(function->file)
                             : strchr(function->name, ' ') ? language_of_file(function->name)
                                                           : LANGUAGE_NATIVE;
    bool is_method = frame->kind != KIND_NATIVE && frame->kind != KIND_VM &&
                     (frame->kind != KIND_INLINED || strpbrk(function->name, "./"));
    is_method = is_method || (function->is_imported && is_spelled_as_java(function->name));
    return language == LANGUAGE_NATIVE && is_method ? LANGUAGE_JAVA : language;
}
