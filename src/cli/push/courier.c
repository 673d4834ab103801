#include "cli/push/courier.h"

#include "cli/supervise.h"
#include "options/file_name.h"
#include "os/handler/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LAST_WAIT_MS = 3000, SHORTEST_PAUSE_MS = 20, USUAL_PAUSE_MS = 1000 };

/* Tells the courier that `record` is going, whose stderr a reader may be waiting to see closed. */
enum { LEAVING_SIGNAL = SIGURG };

static void fall_silent(G_GNUC_UNUSED int signo)
{
    int saved_errno = errno;
    dup2(STDOUT_FILENO, STDERR_FILENO);
    errno = saved_errno;
}

/* Signals that stop a service reach all its processes, and the last file comes after them. */
static void detach(int socket)
{
    setsid();
    prctl(PR_SET_NAME, "sigwalk-push");
    sigaction(LEAVING_SIGNAL,
              &(struct sigaction){.sa_handler = fall_silent, .sa_flags = SA_RESTART}, NULL);
    change_signal_mask(SIG_SETMASK, ~signal_bit(LEAVING_SIGNAL));
    dup2(socket, STDIN_FILENO);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
}

/* A byte asks for a round at once, and gets the number of files sent so far. It is 0 unless the
 * recording goes on after that. */
static _Noreturn void serve(struct spool *spool, int least_pause_ms)
{
    for (;;) {
        spool_run_round(spool, false);
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1,
                 spool_pause_ms(spool, least_pause_ms)) != 1)
            continue;
        bool goes_on = false;
        bool is_over = read(STDIN_FILENO, &goes_on, 1) != 1 || !goes_on;
        spool_run_round(spool, true);
        send(STDIN_FILENO, &spool->sent, sizeof spool->sent, MSG_NOSIGNAL);
        if (is_over)
            _exit(EXIT_SUCCESS);
    }
}

static bool names_suit(const struct spool *spool, const struct options *options)
{
    struct stat status;
    bool is_special = strcmp(options->file, "-") == 0 ||
                      (lstat(options->file, &status) == 0 && !S_ISREG(status.st_mode));
    if (spool->store.url && (is_special || options_report_format(options)))
        complain("--push sends captures that wait on disk: name them as in -o app-%%t.data");
    else if (options->loop_ns && !pattern_has(options->file, "tn"))
        complain("--push and --keep need a new name for each loop, as in -o app-%%t.data");
    else if (spool->keep && !pattern_has(options->file, "ptn"))
        complain("--keep is for many files, as with --loop 1m -o app-%%t.data");
    else
        return true;
    return false;
}

static void choose_files(struct spool *spool, const struct options *options)
{
    struct file_set set = file_set_of_pattern(options->file, false);
    g_array_append_val(spool->sets, set);
    spool->own_files_only = true;
    if (set.exact && spool->store.url)
        spool_save_old_files(spool);
    /* What has a plain name now is some other recording, which this one will move aside. */
    g_autoptr(GArray) files = set.exact ? NULL : file_sets_list(spool->sets);
    if (files && files->len > 0 && g_array_index(files, struct found_file, 0).status.st_size > 0)
        spool->passed_over = g_array_index(files, struct found_file, 0).status.st_ino;
}

bool courier_start(struct courier *courier, const struct invocation *invocation,
                   struct options *options)
{
    *courier = (struct courier){0};
    struct spool *spool = &courier->spool;
    reserve_standard_streams();
    if (!spool_init(spool, flag_value(invocation, "push"), invocation))
        return false;
    if (!spool->store.url && !spool->keep)
        return true;
    if (options->loop_ns && !flag_given(invocation, "output"))
        g_strlcpy(options->file,
                  options->loop_ns < NS_PER_SECOND ? "sigwalk-%t-%n.data" : "sigwalk-%t.data",
                  sizeof options->file);
    if (!names_suit(spool, options))
        return false;
    courier->pattern = quote_for_shell(options->file);
    choose_files(spool, options);

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        (courier->pid = fork()) < 0) {
        complain("cannot start a process for --push or --keep: %s", g_strerror(errno));
        return false;
    }
    if (courier->pid == 0) {
        uint64_t pause_ms = options->loop_ns ? options->loop_ns / NS_PER_MS / 4 : USUAL_PAUSE_MS;
        detach(ends[1]);
        serve(spool, (int)CLAMP(pause_ms, SHORTEST_PAUSE_MS, USUAL_PAUSE_MS));
    }
    close(ends[1]);
    courier->socket = ends[0];
    return true;
}

/* One that is cut short here goes on by itself, so that the store's answer is not missed. */
void courier_finish(struct courier *courier, bool goes_on)
{
    if (!courier->pid)
        return;
    unsigned sent = 0;
    bool is_alive = send(courier->socket, &goes_on, 1, MSG_NOSIGNAL) == 1;
    bool has_answered = is_alive &&
                        poll(&(struct pollfd){courier->socket, POLLIN, 0}, 1, LAST_WAIT_MS) == 1 &&
                        read(courier->socket, &sent, sizeof sent) == sizeof sent;
    if (is_alive)
        kill(courier->pid, LEAVING_SIGNAL);
    else
        complain("warning: the process for --push and --keep ended early");
    unsigned waiting = spool_count(&courier->spool).waiting;
    if (has_answered && sent)
        complain("pushed %u %s", sent, sent == 1 ? "file" : "files");
    if (waiting)
        complain("warning: %u %s not been pushed yet; `sigwalk push --name APP URL %s` sends what "
                 "is left",
                 waiting, waiting == 1 ? "file has" : "files have", courier->pattern);
}
