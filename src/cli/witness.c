#include "cli/witness.h"

#include "os/handler/kernel.h"
#include "writer/own_process.h"

#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ANSWER_TIMEOUT_MS = 2000 };

/* `pkill sigwalk` must not look like a signal to the group. */
static void change_name(void)
{
    static const char name[] = "signal-witness";
    size_t room = own_program()->argument_bytes;
    prctl(PR_SET_NAME, name);
    if (room > sizeof name)
        strncpy(program_invocation_name, name, room);
}

static _Noreturn void answer_questions(int socket)
{
    change_name();
    change_signal_mask(SIG_BLOCK, UINT64_MAX);
    dup2(socket, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    struct signalfd_siginfo question;
    while (read(STDIN_FILENO, &question, sizeof question) == sizeof question) {
        sigset_t set;
        siginfo_t info;
        bool has_had = false;
        sigemptyset(&set);
        sigaddset(&set, (int)question.ssi_signo);
        while (!has_had && sigtimedwait(&set, &info, &(struct timespec){0}) > 0)
            has_had = (uint32_t)info.si_pid == question.ssi_pid;
        if (write(STDIN_FILENO, &has_had, sizeof has_had) < 0)
            break;
    }
    _exit(0);
}

struct witness witness_start(void)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
        return (struct witness){.socket = -1};
    pid_t pid = fork();
    if (pid == 0)
        answer_questions(pair[1]);
    close(pair[1]);
    if (pid < 0)
        close(pair[0]);
    return (struct witness){pid, pid < 0 ? -1 : pair[0]};
}

/* The kernel signals the members of a group newest first, so the witness has had its copy by the
 * time that we get ours. */
bool witness_has_had(struct witness *witness, const struct signalfd_siginfo *info)
{
    bool has_had = false;
    if (witness->socket >= 0 &&
        (send(witness->socket, info, sizeof *info, MSG_NOSIGNAL) < 0 ||
         poll(&(struct pollfd){witness->socket, POLLIN, 0}, 1, ANSWER_TIMEOUT_MS) != 1 ||
         read(witness->socket, &has_had, sizeof has_had) != sizeof has_had))
        witness_stop(witness);
    return has_had;
}

void witness_stop(struct witness *witness)
{
    if (witness->socket < 0)
        return;
    close(witness->socket);
    witness->socket = -1;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
}
