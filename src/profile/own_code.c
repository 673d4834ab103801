#include "profile/own_code.h"

#include "profile/language.h"

/* A runtime's methods say more than the native code that runs them. */
enum rank {
    RANK_SYSTEM,
    RANK_NATIVE_LIBRARY,
    RANK_NATIVE_PROGRAM,
    RANK_STANDARD_METHOD,
    RANK_LIBRARY_METHOD,
    RANK_OWN_METHOD
};

static bool has_any(const char *text, const char *const *parts, bool at_start)
{
    for (; *parts; parts++)
        if (at_start ? g_str_has_prefix(text, *parts) : strstr(text, *parts) != NULL)
            return true;
    return false;
}

#define STARTS_WITH(text, ...) has_any(text, (const char *[]){__VA_ARGS__, NULL}, true)
#define CONTAINS(text, ...) has_any(text, (const char *[]){__VA_ARGS__, NULL}, false)

static enum rank rank_of_native(const struct source_frame *frame)
{
    const struct mapping *mapping = frame->function->mapping;
    if (!mapping || *mapping->path != '/' ||
        STARTS_WITH(mapping->name, "libc.", "libc-", "libpthread", "librt", "libdl", "ld-",
                    "libstdc++", "libc++", "libgcc_s", "libsigwalk") ||
        STARTS_WITH(frame->function->name, "_", "pthread_",
                    "std::", "<std::", "core::", "<core::", "alloc::", "<alloc::") ||
        CONTAINS(frame->file, "/include/c++/", "/rustc/", "sysdeps/"))
        return RANK_SYSTEM;
    bool is_installed = strstr(mapping->name, ".so") &&
                        (STARTS_WITH(mapping->path, "/usr/", "/lib") || frame->kind == KIND_VM ||
                         STARTS_WITH(mapping->name, "libjvm.", "libgomp.", "libomp.", "libpython"));
    return is_installed ||
                   CONTAINS(frame->file, "/usr/include/", "/registry/src/", "/cargo/registry/")
               ? RANK_NATIVE_LIBRARY
               : RANK_NATIVE_PROGRAM;
}

/* A build may trim Go's paths, so this goes by the packages in which a thread can block. */
static bool is_standard_go(const char *name)
{
    static const char *const packages[] = {"runtime", "syscall",  "internal", "os",       "time",
                                           "sync",    "net",      "io",       "bufio",    "context",
                                           "crypto",  "database", "encoding", "compress", "fmt",
                                           "log",     "path",     "reflect",  NULL};
    g_autofree char *first = g_strndup(name, strcspn(name, "./"));
    return g_strv_contains(packages, first) || !strchr(name, '.') || strstr(name, "._Cfunc_");
}

static enum rank rank_of_method(const struct function *function, enum language language)
{
    if (CONTAINS(function->file, "/site-packages/", "/dist-packages/", "/node_modules/",
                 "/pkg/mod/") ||
        g_str_has_prefix(function->name, "golang.org/x/"))
        return RANK_LIBRARY_METHOD;
    bool is_standard = false;
    if (language == LANGUAGE_JAVA)
        is_standard = STARTS_WITH(function->name, "java.", "javax.", "jdk.", "sun.", "com.sun.net.",
                                  "kotlin.", "kotlinx.", "scala.", "clojure.");
    else if (language == LANGUAGE_PYTHON)
        is_standard = CONTAINS(function->file, "/lib/python3", "/lib64/python3", "<frozen ");
    else if (language == LANGUAGE_GO)
        is_standard = is_standard_go(function->name);
    else if (language == LANGUAGE_JS)
        is_standard = g_str_has_prefix(function->file, "node:");
    return is_standard ? RANK_STANDARD_METHOD : RANK_OWN_METHOD;
}

/* What every wait in a JVM goes through. */
static bool is_jvms_way_to_wait(const struct source_frame *frame)
{
    const struct function *function = frame->function;
    if (function->mapping)
        return strcmp(function->mapping->name, "libjvm.so") == 0 &&
               (STARTS_WITH(function->name, "os::", "Monitor::", "MonitorLocker::", "Mutex::") ||
                CONTAINS(function->name, "Semaphore", "Platform", "Park", "WaitBarrier"));
    return STARTS_WITH(function->name, "java.lang.Object.wait", "jdk.internal.misc.Unsafe.",
                       "sun.misc.Unsafe.", "java.util.concurrent.locks.",
                       "java.util.concurrent.ForkJoinPool.managedBlock",
                       "java.util.concurrent.ForkJoinPool.unmanagedBlock");
}

unsigned own_code_rank(const struct source_frame *frame)
{
    if (frame->kind == KIND_MARKER || frame->kind == KIND_STUB || is_jvms_way_to_wait(frame))
        return RANK_SYSTEM;
    enum language language = language_of(frame);
    return language == LANGUAGE_NATIVE ? rank_of_native(frame)
                                       : rank_of_method(frame->function, language);
}

static struct own_frame best_frame(const struct location *location)
{
    struct own_frame best = {0};
    for (uint16_t i = 0; i < location->frame_count; i++) {
        unsigned rank = own_code_rank(&location->frames[i]);
        if (rank > best.rank)
            best = (struct own_frame){0, i, (uint8_t)rank};
    }
    return best;
}

struct own_frame *find_own_frames(const struct profile *profile)
{
    struct own_frame *of_location = g_new(struct own_frame, profile->locations->len + 1);
    for (size_t i = 0; i < profile->locations->len; i++)
        of_location[i] = best_frame(location_at(profile, i));

    struct own_frame *of_stack = g_new0(struct own_frame, profile->stacks->len);
    for (uint32_t i = 1; i < profile->stacks->len; i++) {
        struct stack stack = stack_at(profile, i);
        of_stack[i] = of_location[stack.location];
        of_stack[i].stack = i;
        /* Time that was not sampled belongs to no code. */
        bool is_marker = location_at(profile, stack.location)->frames->kind == KIND_MARKER;
        if (of_stack[stack.parent].rank > of_stack[i].rank && !is_marker)
            of_stack[i] = of_stack[stack.parent];
    }
    g_free(of_location);
    return of_stack;
}
