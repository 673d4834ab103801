/* report_capture FILE SAMPLES STACKS: a capture as `record` leaves it, made by the real writer.
 * Its stacks form a random tree of calls among this program's and libc's code. */
#include "profile/finish.h"
#include "writer/own_process.h"

#include <sigwalk/walk.h>

#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 8, CALL_SITES = 20000, MOST_FRAMES = 60, PERIOD_NS = 10000000 };

struct node {
    struct sigwalk_frame frame;
    uint32_t parent, depth;
};

/* Addresses spread over the code around the frames of a real walk, which know their modules. */
static void invent_call_sites(struct sigwalk_frame *sites, GRand *random)
{
    struct sigwalk_frame seen[8];
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(seen, G_N_ELEMENTS(seen));
    sigwalk_walk_self(&stack);
    for (size_t i = 0; i < CALL_SITES; i++) {
        struct sigwalk_frame *site = &sites[i];
        *site = seen[i % stack.count];
        const struct sigwalk_module *module = sigwalk_module_get(site->module);
        site->pc += g_rand_int(random) % ((module->end - site->pc) / 2);
    }
}

static struct node *invent_tree(size_t count, GRand *random)
{
    static struct sigwalk_frame sites[CALL_SITES];
    invent_call_sites(sites, random);
    struct node *nodes = g_new0(struct node, count + 1);
    for (uint32_t i = 1; i <= count; i++) {
        uint32_t parent = i - 1 - g_rand_int(random) % (i / 2 + 1);
        while (nodes[parent].depth == MOST_FRAMES)
            parent = nodes[parent].parent;
        nodes[i] =
            (struct node){sites[g_rand_int(random) % CALL_SITES], parent, nodes[parent].depth + 1};
    }
    return nodes;
}

static void record(const char *path, size_t samples, size_t stacks)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct node *nodes = invent_tree(stacks, random);
    struct encoder *encoder = own_encoder_create(path);
    struct sigwalk_frame frames[MOST_FRAMES];
    struct sigwalk_sample sample = {.size = sizeof sample,
                                    .thread_name = "worker",
                                    .time_ns = g_get_monotonic_time() * 1000,
                                    .metric = "cpu",
                                    .unit = "nanoseconds",
                                    .frames = frames,
                                    .frame_size = sizeof *frames};
    for (size_t i = 0; i < samples; i++) {
        /* Squaring makes some stacks hot and leaves a long tail. */
        double share = g_rand_double(random);
        uint32_t leaf = stacks - (uint32_t)(share * share * (double)stacks);
        sample.frame_count = 0;
        for (uint32_t node = leaf; node; node = nodes[node].parent)
            frames[sample.frame_count++] = nodes[node].frame;
        sample.tid = 100 + (int32_t)(leaf % THREADS);
        sample.time_ns += PERIOD_NS / THREADS;
        sample.weight = PERIOD_NS - 20000 + g_rand_int(random) % 40000;
        encoder_add_sample(encoder, &sample, PERIOD_NS);
        if (i % (10 * THREADS) == 0)
            encoder_flush(encoder);
    }
    encoder_finish(encoder);
    encoder_destroy(encoder);
    g_free(nodes);
}

int main(int argc, char **argv)
{
    g_autofree char *path = argc == 4 ? g_canonicalize_filename(argv[1], NULL) : NULL;
    if (!path || !g_file_set_contents(path, "", 0, NULL))
        return EXIT_FAILURE;
    record(path, strtoul(argv[2], NULL, 10), strtoul(argv[3], NULL, 10));
    struct profile_request request = {0};
    struct profile *profile = profile_load((const char *[]){path, NULL}, &request, NULL);
    bool saved = profile && profile_save_symbols(profile, path, NULL);
    profile_free(profile);
    return saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
