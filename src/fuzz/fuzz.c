#include "fuzz/fuzz.h"

#include "fuzz/case_load.h"
#include "fuzz/handler/session.h"
#include "runtimes/hotspot/attach.h"
#include "sampler/sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sigwalk/cpython.h>
#include <sigwalk/v8.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct tally *map_tally(const char *folder)
{
    char path[PATH_MAX + sizeof TALLY_FILE];
    snprintf(path, sizeof path, "%s/" TALLY_FILE, folder);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct stat status;
    void *tally = MAP_FAILED;
    errno = EINVAL;
    if (fstat(fd, &status) == 0 && status.st_size == sizeof(struct tally))
        tally = mmap(NULL, sizeof(struct tally), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return tally == MAP_FAILED ? NULL : tally;
}

/* Only the pages that are used cost memory. */
static struct workspace *map_workspace(void)
{
    size_t page = (size_t)getpagesize();
    size_t size = sizeof(struct workspace) + TRIAL_MAX_FRAMES * sizeof(struct sigwalk_frame);
    size += -size % page;
    char *start =
        mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED || mprotect(start + page, size, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    struct workspace *workspace = (void *)(start + page);
    workspace->frames_end = (void *)(start + page + size);
    return workspace;
}

static bool open_session(const struct options *options)
{
    /* musl answers to this name too. */
    void *libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    fuzz_session.seed = options->seed;
    fuzz_session.mutations = options->mutations;
    for (size_t i = 0; i < WORKSPACE_COUNT; i++) {
        if (!(fuzz_session.workspaces[i] = map_workspace()))
            return false;
        fuzz_session.workspaces[i]->task.set_action = dlsym(libc, "sigaction");
    }
    return (fuzz_session.tally = map_tally(options->fuzz)) != NULL;
}

static void start_replay(struct tally *tally)
{
    bool alone = tally->mode == FUZZ_REPLAY_ALONE;
    struct vm_layout layout;
    const char *problem =
        case_load(tally->case_path, alone, &fuzz_session.workspaces[0]->mutator, &layout);
    if (problem) {
        snprintf(tally->problem, sizeof tally->problem, "%s", problem);
    } else if (alone) {
        if (layout.version)
            hotspot_register(&layout);
        sigwalk_cpython_attach();
        sigwalk_v8_attach();
        fuzz_replay(NULL, 0);
    } else {
        sampler_set_hook(fuzz_replay);
    }
}

const char *fuzz_start(const struct options *options)
{
    static char error[PATH_MAX + 128];
    if (fuzz_session.tally)
        return NULL;
    if (!open_session(options)) {
        snprintf(error, sizeof error,
                 "cannot fuzz with the tally in %s, which `sigwalk fuzz` makes: %s", options->fuzz,
                 strerror(errno));
        return error;
    }
    if (fuzz_session.tally->mode == FUZZ_MUTATE)
        sampler_set_hook(fuzz_on_sample);
    else
        start_replay(fuzz_session.tally);
    return NULL;
}
