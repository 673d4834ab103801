#include "cli/attach/attach.h"
#include "cli/finish.h"
#include "cli/launch.h"
#include "cli/trace_native.h"
#include "options/file_name.h"
#include "profile/profile.h"
#include "trace/java/java_trace.h"

#include <stdlib.h>

extern const struct command trace_command;

static bool flag_at(size_t index, struct flag *flag)
{
    if (index > 0)
        return option_flag_at(FOR_TRACE, index - 1, flag);
    *flag = pid_flag;
    return true;
}

/* A second --include adds to the first. */
static bool join_patterns(const struct invocation *invocation, const char *name,
                          char patterns[OPTION_TEXT_SIZE])
{
    g_autoptr(GString) all = g_string_new("");
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (strcmp(invocation->flags[i].name, name) == 0)
            g_string_append_printf(all, "%s%s", all->len ? ":" : "", invocation->flags[i].value);
    if (g_strlcpy(patterns, all->str, OPTION_TEXT_SIZE) < OPTION_TEXT_SIZE)
        return true;
    complain("the patterns of --%s are longer than %d bytes", name, OPTION_TEXT_SIZE - 1);
    return false;
}

static bool wants_java(const struct options *options)
{
    return !root_names_file(options->root) && java_trace_wanted(options);
}

static bool is_bare_name(const char *root)
{
    return *root && !strpbrk(root, ".:#");
}

static bool check_options(const struct options *options, bool attaches)
{
    bool is_java = wants_java(options);
    if (!options->root[0])
        complain("give the function or method to trace, as in --root com.example.Shop.checkout");
    else if (pattern_has(options->file, "ptn") || options_report_format(options))
        complain("a trace writes one capture, such as trace.data; then use `sigwalk report -o %s`",
                 options->file);
    else if (!is_java && (attaches || options->include[0] || options->exclude[0]))
        complain("--pid, --include and --exclude are for Java, and '%s' is not pkg.Class.method",
                 options->root);
    else if (is_java && (options->budget || options->branches))
        complain("--budget and --branches are for native code, and '%s' is a Java method",
                 options->root);
    else
        return true;
    return false;
}

/* The agent's notes say why there is none. */
static bool has_calls(const char *path)
{
    static const struct profile_request request = {.value = "calls"};
    struct profile *profile = profile_load((const char *[]){path, NULL}, &request, NULL);
    bool any = profile && profile->value.total.weight > 0;
    profile_free(profile);
    return any;
}

static bool is_empty(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file && g_mapped_file_get_length(file) == 0;
}

static int trace_program(char **command, struct options *options, const char *path)
{
    g_autofree char *root = g_strdup(options->root);
    if (!wants_java(options) && !resolve_native_root(command[0], options))
        return EXIT_USAGE;
    struct launch_result result = launch(command, options);
    bool traced = false;
    if (result.ran && !result.is_explained && wants_java(options) && is_empty(path))
        complain("nothing was traced: '%s' is a Java method, and %s", options->root,
                 result.signal ? "the command was killed" : "no JVM ran to its end");
    else if (result.ran && !result.is_explained && is_empty(path))
        complain("nothing was traced: '%s' never ran, or each of its calls was inlined", root);
    else if (result.ran && !result.is_explained)
        traced = finish_capture(path) && has_calls(path);
    int status = exit_as(&result);
    return status == 0 && !traced ? EXIT_FAILURE : status;
}

static int run(const struct invocation *invocation)
{
    struct options options;
    bool attaches = flag_given(invocation, pid_flag.name);
    if (!options_from_flags(invocation, FOR_TRACE, &options) ||
        !join_patterns(invocation, "include", options.include) ||
        !join_patterns(invocation, "exclude", options.exclude) ||
        (attaches && is_bare_name(options.root) && !set_method_of_any_class(&options)) ||
        !check_options(&options, attaches))
        return EXIT_USAGE;
    g_autofree char *path = capture_path(&options);
    if (!attaches)
        return trace_program(invocation->operands, &options, path);
    int status = attach_as_invoked(invocation, &options);
    return status == 0 && !has_calls(path) ? EXIT_FAILURE : status;
}

const struct command trace_command = {
    .name = "trace",
    .summary = "count every call under one function or Java method",
    .operands = "-- COMMAND...",
    .description = "Measures exactly what the root calls, while the rest of the program runs at\n"
                   "full speed. A Java root, pkg.Class.method, gives calls and time, and works on\n"
                   "a running JVM too. A native one gives calls and instructions. Choose among\n"
                   "them with `sigwalk report --value`. Exits as COMMAND did, or with 1 if that\n"
                   "succeeded but the root never ran.",
    .example = "sigwalk trace --root com.example.Shop.checkout -- java -jar shop.jar",
    .flag_at = flag_at,
    .runs_program = true,
    .run = run,
};
