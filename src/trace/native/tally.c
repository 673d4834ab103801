#include "trace/native/tally.h"

#include "os/handler/hash.h"
#include "os/handler/kernel.h"
#include "os/notes.h"
#include "os/system.h"
#include "walk/walker.h"
#include "writer/own_process.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>

enum { CHAINS = 1 << 18, SPARE_SITES = 1024, BRANCH_BATCH = 1024, NAME_SIZE = 16 };

enum site_kind { SITE_THREAD, SITE_RETURN, SITE_INSTRUCTION };

struct site {
    union {
        uint32_t module;
        char thread_name[NAME_SIZE];
    };
    uint64_t key; /* the pc, or the thread's id */
    enum site_kind kind;
    site_id context, next_in_chain, next_unwritten;
    uint64_t calls, instructions; /* not yet written */
};

/* Mapped whole, and touched as it is used. Site 0 is none. */
struct tally {
    struct encoder *encoder;
    site_id last, unwritten;
    int32_t branch_tid;
    size_t branch_count;
    struct sigwalk_frame branch_ends[2 * BRANCH_BATCH], frames[MAX_TRACE_DEPTH + 1];
    site_id chains[CHAINS];
    struct site sites[MAX_SITES];
};

struct tally *tally_create(const char *capture)
{
    struct tally *tally = map_memory(sizeof *tally);
    return tally && (tally->encoder = own_encoder_create(capture)) ? tally : NULL;
}

bool tally_is_full(const struct tally *tally)
{
    return tally->last >= MAX_SITES - SPARE_SITES;
}

static site_id find_site(struct tally *tally, enum site_kind kind, site_id context, uint64_t key)
{
    site_id *chain = &tally->chains[hash_step(0, hash_step(0, context) ^ key) % CHAINS];
    for (site_id id = *chain; id; id = tally->sites[id].next_in_chain) {
        const struct site *site = &tally->sites[id];
        if (site->key == key && site->context == context && site->kind == kind)
            return id;
    }
    struct site *site = &tally->sites[++tally->last];
    *site = (struct site){.key = key, .kind = kind, .context = context, .next_in_chain = *chain};
    if (kind == SITE_THREAD) {
        kernel_call(SYS_prctl, PR_GET_NAME, (long)site->thread_name, 0, 0);
    } else {
        struct sigwalk_frame frame;
        walk_native_frame(key - (kind == SITE_RETURN), &frame);
        site->module = frame.module;
    }
    return *chain = tally->last;
}

site_id tally_thread(struct tally *tally, int32_t tid)
{
    return find_site(tally, SITE_THREAD, 0, (uint64_t)tid);
}

site_id tally_context(struct tally *tally, site_id caller, uint64_t pc)
{
    return find_site(tally, SITE_RETURN, caller, pc);
}

static struct site *site_to_count(struct tally *tally, site_id context, uint64_t pc)
{
    site_id id = find_site(tally, SITE_INSTRUCTION, context, pc);
    struct site *site = &tally->sites[id];
    if (!site->calls && !site->instructions) {
        site->next_unwritten = tally->unwritten;
        tally->unwritten = id;
    }
    return site;
}

void tally_instruction(struct tally *tally, site_id context, uint64_t pc)
{
    site_to_count(tally, context, pc)->instructions++;
}

void tally_call(struct tally *tally, site_id context, uint64_t function)
{
    site_to_count(tally, context, function)->calls++;
}

static void write_branches(struct tally *tally)
{
    encoder_add_branches(tally->encoder, tally->branch_tid, tally->branch_ends,
                         tally->branch_count);
    tally->branch_count = 0;
}

void tally_branch(struct tally *tally, int32_t tid, uint64_t from, uint64_t to)
{
    if (tally->branch_count == BRANCH_BATCH || tally->branch_tid != tid)
        write_branches(tally);
    tally->branch_tid = tid;
    struct sigwalk_frame *ends = &tally->branch_ends[2 * tally->branch_count++];
    walk_native_frame(from, &ends[0]);
    walk_native_frame(to, &ends[1]);
    ends[0].flags = ends[1].flags = SIGWALK_FRAME_INTERRUPTED;
}

void tally_note(struct tally *tally, const char *format, ...)
{
    char text[NOTE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    encoder_add_note(tally->encoder, text);
}

static void write_count(struct tally *tally, struct sigwalk_sample *sample, const char *metric,
                        uint64_t *count)
{
    sample->metric = metric;
    sample->weight = *count;
    if (*count)
        encoder_add_sample(tally->encoder, sample, 0);
    *count = 0;
}

static void write_site(struct tally *tally, struct site *leaf)
{
    struct sigwalk_sample sample = {.size = sizeof sample,
                                    .time_ns = read_clock(CLOCK_MONOTONIC),
                                    .unit = "count",
                                    .frames = tally->frames,
                                    .frame_size = sizeof tally->frames[0]};
    const struct site *site = leaf;
    for (; site->kind != SITE_THREAD; site = &tally->sites[site->context])
        tally->frames[sample.frame_count++] =
            (struct sigwalk_frame){.pc = site->key,
                                   .module = site->module,
                                   .position = -1,
                                   .flags = site == leaf ? SIGWALK_FRAME_INTERRUPTED : 0};
    sample.tid = (int32_t)site->key;
    sample.thread_name = site->thread_name;
    write_count(tally, &sample, "instructions", &leaf->instructions);
    write_count(tally, &sample, "calls", &leaf->calls);
}

void tally_write(struct tally *tally, bool finish)
{
    for (; tally->unwritten; tally->unwritten = tally->sites[tally->unwritten].next_unwritten)
        write_site(tally, &tally->sites[tally->unwritten]);
    write_branches(tally);
    (finish ? encoder_finish : encoder_flush)(tally->encoder);
}
