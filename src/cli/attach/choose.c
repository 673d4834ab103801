#include "cli/attach/choose.h"

#include "cli/command.h"
#include "collector/proc.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum match { NO_MATCH, ARGUMENT_MATCHES, PROGRAM_MATCHES };

enum { MOST_LISTED = 20, LISTED_WIDTH = 80 };

struct candidate {
    pid_t pid, parent;
    char *command;
};

static void clear_candidate(void *candidate)
{
    g_free(((struct candidate *)candidate)->command);
}

static bool names(const char *path, const char *name)
{
    return strcmp(path, name) == 0 || strcmp(base_name(path), name) == 0;
}

/* As jps shows them, a main class may go without its package, and a jar without its suffix. */
static bool names_argument(const char *argument, const char *name)
{
    const char *dot = strrchr(argument, '.');
    g_autofree char *jar = g_strconcat(name, ".jar", NULL);
    return argument[0] != '-' && (names(argument, name) || names(argument, jar) ||
                                  (dot && g_ascii_isupper(dot[1]) && strcmp(dot + 1, name) == 0));
}

static enum match match_process(pid_t pid, const char *name, char **command)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid), *arguments = NULL;
    gsize size = 0;
    /* A zombie and a kernel thread have none. */
    if (!g_file_get_contents(path, &arguments, &size, NULL) || size == 0)
        return NO_MATCH;
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *program = g_file_read_link(link, NULL), *comm = read_proc(pid, "comm");
    enum match match = names(arguments, name) || (program && names(program, name)) ||
                               (comm && strcmp(g_strchomp(comm), name) == 0)
                           ? PROGRAM_MATCHES
                           : NO_MATCH;
    for (char *next = arguments; !match && (next += strlen(next) + 1) < arguments + size;)
        match = names_argument(next, name) ? ARGUMENT_MATCHES : NO_MATCH;
    for (gsize i = 0; i < size; i++)
        arguments[i] = g_ascii_isgraph(arguments[i]) ? arguments[i] : ' ';
    *command = g_strchomp(g_strndup(arguments, LISTED_WIDTH));
    return match;
}

static GArray *find_candidates(const char *name)
{
    GArray *found = g_array_new(false, false, sizeof(struct candidate));
    g_array_set_clear_func(found, clear_candidate);
    g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
    enum match best = ARGUMENT_MATCHES;
    for (const char *entry; all && (entry = g_dir_read_name(all));) {
        pid_t pid = (pid_t)strtol(entry, NULL, 10);
        g_autofree char *command = NULL;
        enum match match =
            pid > 0 && pid != getpid() ? match_process(pid, name, &command) : NO_MATCH;
        /* sudo and timeout have the name among their arguments because we do. */
        if (match < best || (match == ARGUMENT_MATCHES && is_descendant_of(getpid(), pid)))
            continue;
        if (match > best)
            g_array_set_size(found, 0);
        best = match;
        struct candidate candidate = {pid, parent_of(pid), g_steal_pointer(&command)};
        g_array_append_val(found, candidate);
    }
    return found;
}

static pid_t choose_by_name(const char *name)
{
    g_autoptr(GArray) found = find_candidates(name);
    if (found->len == 1)
        return g_array_index(found, struct candidate, 0).pid;
    if (found->len == 0) {
        complain("no process is named '%s': give a process id, or a name that `ps -e` shows", name);
        return 0;
    }
    complain("%u processes are named '%s': give one's id", found->len, name);
    fprintf(stderr, "%8s %8s  COMMAND\n", "PID", "PARENT");
    for (guint i = 0; i < found->len && i < MOST_LISTED; i++) {
        const struct candidate *one = &g_array_index(found, struct candidate, i);
        fprintf(stderr, "%8d %8d  %s\n", one->pid, one->parent, one->command);
    }
    if (found->len > MOST_LISTED)
        fprintf(stderr, "and %u more\n", found->len - MOST_LISTED);
    return 0;
}

pid_t choose_process(const char *text)
{
    g_autofree char *word = g_strstrip(g_strdup(text));
    guint64 pid;
    /* What `pidof` and `pgrep` print, if they find none or several. */
    if (word[strspn(word, "0123456789 \t\r\n,-")])
        return choose_by_name(word);
    if (g_ascii_string_to_unsigned(word, 10, 1, G_MAXINT, &pid, NULL))
        return (pid_t)pid;
    complain("'%s' is not a process id: give one id, or a name", g_strdelimit(word, "\t\r\n", ' '));
    return 0;
}
