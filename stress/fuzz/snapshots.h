/* Walks over damaged images of real runtimes. The images, in the folder that SNAPSHOTS names, hold
 * the stack, code and structures that one sample's walk reads. The input picks one in two bytes,
 * and the rest lists the damage. */
#ifndef SNAPSHOTS_H
#define SNAPSHOTS_H

#include "fuzzer.h"

#include "fuzz/case_load.h"
#include "runtimes/hotspot/attach.h"

#include <glob.h>

enum { MAX_SNAPSHOTS = 1024 };

static struct snapshot {
    struct vm_layout layout;
    struct mutator *mutator;
} snapshots[MAX_SNAPSHOTS];
static size_t snapshot_count;
static struct sigwalk_frame frames[TRIAL_MAX_FRAMES];

/* A process has one VM, but the snapshots come from several. */
static void use_layout(const struct vm_layout *layout)
{
    if (!layout->version)
        return;
    hotspot_register(layout);
    *(struct vm_layout *)hotspot_layout() = *layout;
}

static void load_snapshot(const char *path)
{
    struct vm_layout layout;
    struct mutator *mutator = calloc(1, sizeof *mutator);
    const char *problem = case_load(path, true, mutator, &layout);
    if (problem) {
        fprintf(stderr, "leaving out %s: %s\n", path, problem);
        free(mutator);
        return;
    }
    use_layout(&layout);
    enum verdict verdict = mutator_survey(mutator, frames + TRIAL_MAX_FRAMES);
    REQUIRE(verdict == VERDICT_SOUND, "the walk of %s %s", path, verdict_text(verdict));
    snapshots[snapshot_count++] = (struct snapshot){layout, mutator};
}

static int load_snapshots(void)
{
    char pattern[4096];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/*.case", getenv("SNAPSHOTS") ? getenv("SNAPSHOTS") : ".");
    REQUIRE(glob(pattern, 0, NULL, &found) == 0, "nothing matches %s: set SNAPSHOTS", pattern);
    for (size_t i = 0; i < found.gl_pathc && snapshot_count < MAX_SNAPSHOTS; i++)
        load_snapshot(found.gl_pathv[i]);
    globfree(&found);
    REQUIRE(snapshot_count, "no snapshot can be used");
    return 0;
}

static int walk_damaged_snapshot(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    const struct snapshot *snapshot = &snapshots[take(&input, 2) % snapshot_count];
    struct mutator *mutator = snapshot->mutator;
    use_layout(&snapshot->layout);
    mutator_undo(mutator);
    while (input.size) {
        uint32_t choice = (uint32_t)take(&input, 4);
        mutator_apply(mutator, choice, take(&input, 8));
    }
    struct sigwalk_stack stack;
    enum verdict verdict = mutator_run(mutator, frames + TRIAL_MAX_FRAMES, &stack);
    REQUIRE(verdict == VERDICT_SOUND, "the walk %s", verdict_text(verdict));
    return 0;
}

#endif
