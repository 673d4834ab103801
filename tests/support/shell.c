#include "shell.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIME_LIMIT_S = 240 };

static char *scratch;
static pid_t scratch_owner;
static volatile sig_atomic_t running_group, timed_out;

char *text_of(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    ASSERT_GE(vasprintf(&text, format, arguments), 0);
    va_end(arguments);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

const char *scratch_dir(void)
{
    if (!scratch) {
        scratch = mkdtemp(text_of("%s/swtest-XXXXXX", P_tmpdir));
        ASSERT_MSG(scratch, "mkdtemp: %s", strerror(errno));
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    return scratch;
}

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path[0] == '/' ? path : text_of("%s/%s", scratch_dir(), path), mode);
    ASSERT_MSG(file, "%s: %s", path, strerror(errno));
    return file;
}

char *read_file(const char *path, size_t *size)
{
    char *bytes, block[4096];
    size_t total, count;
    FILE *file = open_file(path, "rb"), *copy = open_memstream(&bytes, &total);
    while ((count = fread(block, 1, sizeof block, file)) > 0)
        fwrite(block, 1, count, copy);
    fclose(file);
    fclose(copy);
    if (size)
        *size = total;
    return bytes;
}

void write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = open_file(path, "wb");
    ASSERT_EQ(fwrite(bytes, 1, size, file), size);
    ASSERT_EQ(fclose(file), 0);
}

static void redirect(int fd, const char *path, int flags)
{
    int opened = open(path, flags, 0600);
    if (opened < 0 || dup2(opened, fd) < 0)
        _exit(126);
    close(opened);
}

static void become(const char *command)
{
    setpgid(0, 0);
    if (chdir(scratch) != 0)
        _exit(126);
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, ".stdout", O_WRONLY | O_CREAT | O_TRUNC);
    redirect(STDERR_FILENO, ".stderr", O_WRONLY | O_CREAT | O_TRUNC);
    setenv("BUILD", BUILD_DIR, 1);
    setenv("SOURCE", SOURCE_DIR, 1);
    setenv("AGENT", BUILD_DIR "/lib/libsigwalk-agent.so", 1);
    setenv("PATH", text_of("%s/bin:%s", BUILD_DIR, getenv("PATH")), 1);
    unsetenv("SIGWALK_OPTIONS");
    unsetenv("DEBUGINFOD_URLS");
    execlp("bash", "bash", "-o", "pipefail", "-c", command, (char *)NULL);
    _exit(127);
}

static void end_command(int signo)
{
    (void)signo;
    timed_out = 1;
    kill(-running_group, SIGKILL);
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

struct outcome run(const char *format, ...)
{
    char *command;
    va_list arguments;
    va_start(arguments, format);
    ASSERT_GE(vasprintf(&command, format, arguments), 0);
    va_end(arguments);

    scratch_dir();
    pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0)
        become(command);

    int status;
    struct rusage usage;
    running_group = child;
    timed_out = 0;
    signal(SIGALRM, end_command);
    alarm(TIME_LIMIT_S);
    ASSERT_EQ(wait4(child, &status, 0, &usage), child);
    alarm(0);
    ASSERT_MSG(!timed_out, "still running after %d s: %s", TIME_LIMIT_S, command);
    free(command);
    return (struct outcome){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .out = read_file(".stdout", NULL),
        .err = read_file(".stderr", NULL),
        .cpu_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime),
    };
}

const char *output_of_success(struct outcome outcome, const char *file, int line)
{
    if (outcome.status != 0)
        test_fail(file, line, "exit status %d\nstdout: %.6000s\nstderr: %.6000s", outcome.status,
                  outcome.out, outcome.err);
    return outcome.out;
}

void require_program(const char *name)
{
    if (run("command -v %s", name).status != 0)
        SKIP("%s is not installed", name);
}

void require_tracing(void)
{
    if (geteuid() != 0 && run("grep -qx '[123]' /proc/sys/kernel/yama/ptrace_scope").status == 0)
        SKIP("this needs root, as Yama restricts tracing");
}

const char *start_server(const char *command)
{
    return text_of("mkfifo in out; %s <in >out 2>server.err & pid=$!;"
                   " exec 9>in 8<out; rm in out; read -r <&8; set -e; ",
                   command);
}

void write_text(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}
