/* perf's convention for JITs: each line of /tmp/perf-PID.map is "START SIZE NAME", in hex. */
#include "profile/symbols/origin.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Anyone can write to /tmp, and pids come round again. */
static const char *reason_to_distrust(const struct stat *status, const struct process *process)
{
    if (!S_ISREG(status->st_mode))
        return "it is not a regular file";
    if (status->st_uid != geteuid() && status->st_uid != 0 && geteuid() != 0)
        return "it belongs to another user";
    if ((uint64_t)status->st_mtime + 1 < process->start_ns / 1000000000)
        return "it was last written before the recording began";
    return NULL;
}

/* Later lines win, because a JIT reuses memory. */
static void apply_line(struct builder *builder, struct origin *origin, char *line)
{
    uint64_t start = g_ascii_strtoull(line, &line, 16), size = g_ascii_strtoull(line, &line, 16);
    for (size_t i = first_site_from(origin, start); i < origin->sites->len; i++) {
        struct site *site = origin->sites->pdata[i];
        if (site->address - start >= size || !*g_strstrip(line))
            return;
        if (site->frames && !site->must_save)
            continue;
        struct named_frame frame = {intern_text(builder, line), builder->empty, 0};
        name_site(builder, origin, site, &frame, 1);
        site->must_save = true;
    }
}

void read_perf_map(struct builder *builder, struct origin *origin)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", origin->process->pid);
    struct stat status;
    if (lstat(path, &status) != 0)
        return;
    const char *problem = reason_to_distrust(&status, origin->process);
    FILE *file = problem ? NULL : fopen(path, "re");
    if (!file) {
        add_note(builder, "ignored %s, because %s", path, problem ? problem : "it cannot be read");
        return;
    }
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        apply_line(builder, origin, line);
    free(line);
    fclose(file);
}
