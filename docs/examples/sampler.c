/* The sampler: profile a stretch of this program, and add up its CPU time by request. */
#include <sigwalk/sigwalk.h>

#include <stdio.h>
#include <string.h>
#include <time.h>

static const char *const requests[] = {"search", "checkout"};

/* Runs on the writer thread, so it may allocate, lock and print. */
static void on_sample(const struct sigwalk_sample *sample, void *data)
{
    uint64_t *spent_ns = data;
    for (size_t i = 0; i < 2 && sample->label_count > 0; i++)
        if (strcmp(sample->labels[1], requests[i]) == 0)
            spent_ns[i] += sample->weight;
}

static void serve(const char *request, clock_t milliseconds)
{
    sigwalk_label_set("request", request);
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
    sigwalk_label_set("request", NULL);
}

int main(void)
{
    uint64_t spent_ns[2] = {0};
    struct sigwalk_config config = {.size = sizeof config, .callback = on_sample, .data = spent_ns};
    if (sigwalk_start(&config) != 0) {
        fprintf(stderr, "cannot start: %s\n", sigwalk_last_error());
        return 1;
    }
    serve(requests[0], 100);
    serve(requests[1], 300);
    sigwalk_stop();

    for (size_t i = 0; i < 2; i++)
        printf("%s: %d ms\n", requests[i], (int)(spent_ns[i] / 1000000));
    return 0;
}
