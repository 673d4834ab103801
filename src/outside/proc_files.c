#include "outside/proc_files.h"

#include "os/handler/kernel.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int proc_open(int folder, const char *format, ...)
{
    char name[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    return openat(folder, name, O_RDONLY | O_CLOEXEC);
}

char *proc_slurp(int fd, size_t *size)
{
    char *text = NULL;
    size_t used = 0, room = 0;
    ssize_t count = fd < 0 ? -1 : 1;
    while (count > 0) {
        char *larger = used + 1 < room ? text : realloc(text, room = 2 * room + 4096);
        text = larger ? larger : text;
        count = larger ? read(fd, text + used, room - used - 1) : -1;
        used += count > 0 ? (size_t)count : 0;
    }
    if (fd >= 0)
        close(fd);
    if (count < 0) {
        free(text);
        return NULL;
    }
    text[used] = '\0';
    if (size)
        *size = used;
    return text;
}

int64_t proc_status_number(const char *status, const char *name)
{
    char start[40];
    snprintf(start, sizeof start, "\n%s:\t", name);
    const char *line = status ? strstr(status, start) : NULL;
    if (!line)
        return 0;
    return strtoll(memrchr(line, '\t', 1 + strcspn(line + 1, "\n")), NULL, 10);
}

const char *proc_stat_field(const char *stat, unsigned number)
{
    /* The name, which is the second, may hold spaces and brackets. */
    const char *field = stat ? strrchr(stat, ')') : NULL;
    for (unsigned i = 2; field && i < number; i++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : "";
}

uint64_t proc_tick_ns(void)
{
    return NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
}

uint64_t proc_age_ns(const char *stat)
{
    enum { STAT_START_TIME = 22 };
    return read_clock(CLOCK_BOOTTIME) -
           strtoull(proc_stat_field(stat, STAT_START_TIME), NULL, 10) * proc_tick_ns();
}

int32_t proc_next_id(DIR *folder)
{
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            return (int32_t)strtol(entry->d_name, NULL, 10);
    return 0;
}

DIR *proc_list_threads(int process_folder)
{
    int fd = proc_open(process_folder, "task");
    return fd < 0 ? NULL : fdopendir(fd);
}
