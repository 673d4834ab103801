#include "cli/launch.h"

#include "cli/supervise.h"
#include "events/source.h"
#include "options/event_list.h"
#include "options/file_name.h"
#include "os/handler/kernel.h"
#include "os/program.h"
#include "os/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

char *installed_path(const char *from_bin)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/usr/bin/sigwalk");
    return g_canonicalize_filename(from_bin, folder);
}

char *find_agent(void)
{
    char *agent = installed_path("../lib/libsigwalk-agent.so");
    if (access(agent, R_OK) != 0)
        complain("cannot read the agent, %s: %s", agent, g_strerror(errno));
    else if (strchr(agent, ':'))
        complain("the loader cannot preload from a path with a colon: %s", agent);
    else
        return agent;
    g_free(agent);
    return NULL;
}

char *find_program(const char *name)
{
    char *path = g_find_program_in_path(name);
    if (!path)
        errno = strchr(name, '/') && access(name, F_OK) == 0 ? EACCES : ENOENT;
    return path;
}

char *capture_path(const struct options *options)
{
    char path[PATH_MAX] = "";
    pattern_expand(options->file, &(struct name_values){0}, path);
    return g_strdup(path);
}

bool can_write_output(const struct options *options)
{
    g_autofree char *path = capture_path(options), *folder = g_path_get_dirname(path);
    struct stat status;
    bool is_special =
        strcmp(path, "-") == 0 || (lstat(path, &status) == 0 && !S_ISREG(status.st_mode));
    int error = !*path                                           ? ENAMETOOLONG
                : g_file_test(path, G_FILE_TEST_IS_DIR)          ? EISDIR
                : is_special || access(folder, W_OK | X_OK) == 0 ? 0
                                                                 : errno;
    if (error != 0)
        complain("cannot write %s: %s", options->file, g_strerror(error));
    return error == 0;
}

bool prepare_capture(struct options *options)
{
    if (!can_write_output(options))
        return false;
    g_autofree char *as_typed = g_strdup(options->file);
    int result = pattern_make_absolute(options->file) ? 0 : -ENAMETOOLONG;
    g_autofree char *path = capture_path(options);
    /* The agent opens other files itself, as their time comes. */
    if (result == 0 && !pattern_has(options->file, "ptn") && !options_report_format(options) &&
        (result = open_capture(path, true)) >= 0)
        close(result);
    if (result < 0)
        complain("cannot write %s: %s", as_typed, open_error_text(result));
    options->append = true;
    return result >= 0;
}

static bool event_is_available(const struct options *options)
{
    char error[OPTION_ERROR_SIZE];
    if (sources_are_available(options, error))
        return true;
    complain("%s", error);
    return false;
}

/* What is known of a command before it runs. */
struct launch_plan {
    char *agent;      /* to preload, or NULL if the program's loader could not bear it */
    char *obstacle;   /* why the agent will not reach the program, or NULL */
    bool is_observed; /* it can be sampled from outside instead */
};

static void launch_plan_clear(struct launch_plan *plan)
{
    g_free(plan->agent);
    g_free(plan->obstacle);
}

static bool needs_glibc(Elf *elf)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
            continue;
        for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
            if (entry.d_tag == DT_NEEDED &&
                g_strcmp0(elf_strptr(elf, header.sh_link, entry.d_un.d_val), "libc.so.6") == 0)
                return true;
        }
    }
    return false;
}

static bool uses_musl(const char *agent)
{
    elf_version(EV_CURRENT);
    int fd = open(agent, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool is_musl = elf && !needs_glibc(elf);
    elf_end(elf);
    close(fd);
    return is_musl;
}

/* Returns 0, or an exit status after complaining. */
static int make_plan(char **command, const struct options *options, struct launch_plan *plan)
{
    if (!command[0]) {
        complain("no command to run: give one after --, as in `sigwalk record -- xz -k FILE`");
        return EXIT_USAGE;
    }
    g_autofree char *program = find_program(command[0]);
    if (!program && command[0][0] && !command[0][strspn(command[0], "0123456789")]) {
        complain("%s is not a command: to profile the process with that id, use -p %s", command[0],
                 command[0]);
        return EXIT_USAGE;
    }
    if (!program) {
        bool is_missing = errno == ENOENT;
        complain("cannot run %s: %s", command[0],
                 is_missing ? "command not found" : "it is not an executable file");
        return is_missing ? 127 : 126;
    }
    if (!(plan->agent = find_agent()) || !event_is_available(options))
        return EXIT_USAGE;
    char interpreter[INTERPRETER_LINE_SIZE];
    enum preload_obstacle obstacle =
        inspect_program(AT_FDCWD, program, uses_musl(plan->agent), interpreter);
    if (obstacle > OBSTACLE_NO_FILE)
        plan->obstacle =
            g_strjoin(" ", *interpreter ? interpreter : program, obstacle_text(obstacle), NULL);
    plan->is_observed = obstacle_allows_observer(obstacle) && event_list_has_clock(options->event);
    if (obstacle_upsets_loader(obstacle))
        g_clear_pointer(&plan->agent, g_free);
    return 0;
}

static struct launch_result launch_as_planned(char **command, struct options *options,
                                              const struct launch_plan *plan)
{
    if (!prepare_capture(options))
        return (struct launch_result){.exit_status = EXIT_USAGE};
    options->since_ns = read_clock(CLOCK_MONOTONIC);
    struct launch_result result = supervise(command, plan->agent, options, NULL);

    g_autofree char *path = capture_path(options);
    struct stat status;
    result.is_explained =
        result.ran && plan->obstacle && (stat(path, &status) != 0 || status.st_size == 0);
    if (result.is_explained)
        complain("the capture is empty: %s, so preloading cannot reach it", plan->obstacle);
    return result;
}

struct launch_result launch(char **command, struct options *options)
{
    reserve_standard_streams();
    struct launch_plan plan = {0};
    struct launch_result result = {.exit_status = make_plan(command, options, &plan)};
    if (result.exit_status == 0)
        result = launch_as_planned(command, options, &plan);
    launch_plan_clear(&plan);
    return result;
}

/* With no shared memory, each process writes for itself, as under plain preload. */
static struct launch_result launch_uncollected(char **command, struct options *options,
                                               const struct launch_plan *plan, int cause)
{
    if (strcmp(options->file, "-") == 0) {
        complain("-o - needs shared memory, and there is none: %s", g_strerror(cause));
        return (struct launch_result){.exit_status = EXIT_USAGE};
    }
    struct launch_result result = launch_as_planned(command, options, plan);
    if (!result.ran || result.is_explained)
        return result;
    complain("warning: there was no shared memory (%s), so each process wrote for itself, and may "
             "have lost samples",
             cause == EFBIG ? "`ulimit -f` is too low" : g_strerror(cause));
    g_autofree char *path = capture_path(options);
    if (names_one_file(options) && !options_report_format(options) &&
        g_file_test(path, G_FILE_TEST_IS_REGULAR))
        finish_capture(path);
    return result;
}

static struct launch_result launch_collected(char **command, struct collection *collection,
                                             const struct launch_plan *plan)
{
    struct launch_result result = {.exit_status = EXIT_USAGE};
    if (can_write_output(&collection->options) && collection_begin(collection)) {
        arena_open_mailboxes(&collection->collector.arena);
        struct options theirs = collector_agent_options(&collection->collector);
        collection_observe(collection, true);
        collection->observes_command = plan->is_observed;
        result = supervise(command, plan->agent, &theirs, collection);
    }
    const struct options *options = &collection->options;
    struct command_outcome outcome = {
        .cpu_ns = options->delay_ns || options->duration_ns ? 0 : result.cpu_ns,
        .was_killed = result.signal != 0,
        .obstacle = plan->obstacle,
        .is_observed = plan->is_observed};
    if (result.ran)
        collection_end(collection, &outcome, true);
    else
        collection_abandon(collection);
    result.goes_on = collection->goes_on;
    return result;
}

struct launch_result launch_and_collect(char **command, struct options *options)
{
    static struct collection collection;
    reserve_standard_streams();
    struct launch_plan plan = {0};
    struct launch_result result = {.exit_status = make_plan(command, options, &plan)};
    if (result.exit_status == 0)
        result = collection_init(&collection, options, open("/tmp", O_PATH | O_CLOEXEC))
                     ? launch_collected(command, &collection, &plan)
                     : launch_uncollected(command, options, &plan, errno);
    launch_plan_clear(&plan);
    return result;
}

int exit_as(const struct launch_result *result)
{
    if (result->signal) {
        /* A shell tells a death by SIGINT from an exit with 130. The command has left its own
         * core file, which ours must not replace. */
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, result->signal);
        fflush(NULL);
        prctl(PR_SET_DUMPABLE, 0);
        signal(result->signal, SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &set, NULL);
        raise(result->signal);
    }
    return result->exit_status;
}
