#include "outside/observer/threads.h"

#include "os/handler/kernel.h"
#include "outside/proc_files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUSY_NS (200 * NS_PER_MS)

static int compare_threads(const void *left, const void *right)
{
    return (*(struct observed_thread *const *)left)->tid -
           (*(struct observed_thread *const *)right)->tid;
}

struct observed_thread *threads_find(const struct threads *threads, int32_t tid)
{
    const struct observed_thread *key = &(struct observed_thread){.tid = tid};
    struct observed_thread **found = threads->count ? bsearch(&key, threads->all, threads->count,
                                                              sizeof(void *), compare_threads)
                                                    : NULL;
    return found ? *found : NULL;
}

void threads_list(struct threads *threads, const struct sigwalk_process *process)
{
    DIR *folder = proc_list_threads(process->folder);
    size_t count = threads->count, room = count;
    for (size_t i = 0; i < count; i++)
        threads->all[i]->is_listed = false;
    for (int32_t tid; (tid = proc_next_id(folder));) {
        struct observed_thread *thread = threads_find(threads, tid);
        if (thread) {
            thread->is_listed = true;
            continue;
        }
        if (count == room)
            threads->all = realloc(threads->all, (room = 2 * room + 16) * sizeof(void *));
        if (!threads->all || !(thread = malloc(sizeof *thread)))
            abort();
        *thread = (struct observed_thread){
            .tid = tid, .clock_file = -1, .children_file = -1, .ring_file = -1, .is_listed = true};
        threads->all[count++] = thread;
    }
    if (folder)
        closedir(folder);
    if (count > threads->count)
        qsort(threads->all, threads->count = count, sizeof(void *), compare_threads);
}

static void close_files(struct observed_thread *thread)
{
    if (thread->clock_file >= 0)
        close(thread->clock_file);
    if (thread->children_file >= 0)
        close(thread->children_file);
    thread->clock_file = thread->children_file = -1;
}

void threads_drop_unlisted(struct threads *threads)
{
    size_t kept = 0;
    for (size_t i = 0; i < threads->count; i++) {
        struct observed_thread *thread = threads->all[i];
        if (thread->is_listed) {
            threads->all[kept++] = thread;
            continue;
        }
        close_files(thread);
        free(thread->kept.stack.frames);
        free(thread);
    }
    threads->count = kept;
}

bool thread_is_busy(const struct observed_thread *thread, uint64_t now_ns)
{
    return thread->ran_ns + BUSY_NS > now_ns;
}

/* The file holds its time on a CPU, its time waiting for one, and how often it got one. */
bool thread_read_clock(const struct sigwalk_process *process, struct observed_thread *thread,
                       uint64_t now_ns)
{
    char text[80], *rest = text;
    if (thread->clock_file < 0)
        thread->clock_file = proc_open(process->folder, "task/%d/schedstat", thread->tid);
    ssize_t size = pread(thread->clock_file, text, sizeof text - 1, 0);
    if (size > 0) {
        text[size] = '\0';
        uint64_t cpu_ns = strtoull(rest, &rest, 10);
        strtoull(rest, &rest, 10);
        uint64_t runs = strtoull(rest, NULL, 10);
        if (cpu_ns != thread->cpu_ns || runs != thread->runs)
            thread->ran_ns = now_ns;
        thread->cpu_ns = cpu_ns;
        thread->runs = runs;
    }
    if (size <= 0 || !thread_is_busy(thread, now_ns))
        close_files(thread);
    return size > 0;
}

void thread_keep_stack(struct observed_thread *thread, const struct sigwalk_stack *stack,
                       uint64_t last_run)
{
    struct sigwalk_stack *kept = &thread->kept.stack;
    free(kept->frames);
    *kept = *stack;
    if (!(kept->frames = malloc((stack->count + 1) * sizeof *stack->frames)))
        abort();
    memcpy(kept->frames, stack->frames, stack->count * sizeof *stack->frames);
    thread->kept.last_run = last_run;
}

static bool read_line(const struct sigwalk_process *process, int32_t tid, const char *name,
                      char *text, size_t room)
{
    int fd = proc_open(process->folder, "task/%d/%s", tid, name);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, room - 1);
    int error = errno;
    close(fd);
    errno = error;
    if (size > 0)
        text[size - (text[size - 1] == '\n')] = '\0';
    return size > 0;
}

const char *thread_name(const struct sigwalk_process *process, struct observed_thread *thread,
                        uint64_t now_ns)
{
    char name[THREAD_NAME_SIZE + 1];
    if (!thread->plugin_name_ns && thread->ran_ns >= thread->name_ns &&
        now_ns >= thread->name_ns + BUSY_NS / 2) {
        thread->name_ns = now_ns;
        if (read_line(process, thread->tid, "comm", name, sizeof name))
            memcpy(thread->name, name, least_of(strlen(name) + 1, THREAD_NAME_SIZE - 1));
    }
    return thread->name;
}

/* glibc tells the kernel of a list that lies in each thread's descriptor. On x86-64 the descriptor
 * starts with its own address, which is the thread pointer. */
uint64_t thread_guess_pointer(struct sigwalk_process *process, int32_t tid)
{
    enum { ALIGNMENT = 64, LARGEST_OFFSET = 1024 };
    uint64_t list = 0, word;
    size_t size;
    kernel_call(SYS_get_robust_list, tid, (long)&list, (long)&size, 0);
    pages_forget(&process->pages);
    for (uint64_t at = list - list % ALIGNMENT; list && list - at < LARGEST_OFFSET; at -= ALIGNMENT)
        if (pages_read(&process->pages, at, &word, sizeof word) && word == at)
            return at;
    return list;
}

/* The file reads "running", or starts with the call and ends with the stack pointer and the pc. */
bool thread_read_position(const struct sigwalk_process *process, int32_t tid,
                          struct thread_position *position)
{
    char text[256];
    if (!read_line(process, tid, "syscall", text, sizeof text))
        return false;
    char *pc = strrchr(text, ' '), *sp = pc ? memrchr(text, ' ', (size_t)(pc - text)) : NULL;
    *position = sp ? (struct thread_position){false, strtol(text, NULL, 10), strtoull(sp, NULL, 16),
                                              strtoull(pc, NULL, 16)}
                   : (struct thread_position){.is_running = true};
    return true;
}
