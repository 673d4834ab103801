/* The symboliser: name the samples of this very process, as they come. */
#include <sigwalk/sigwalk.h>
#include <sigwalk/symbolizer.h>

#include <stdio.h>
#include <time.h>

static void print_frame(struct sigwalk_symbolizer *symbolizer, const struct sigwalk_frame *frame)
{
    const struct sigwalk_module *module =
        frame->kind == SIGWALK_FRAME_NATIVE ? sigwalk_module_get(frame->module) : NULL;
    const struct sigwalk_named_frame *const *named = NULL;
    int count = module ? sigwalk_symbolize(symbolizer, module, frame->pc, frame->flags, &named) : 0;
    for (int i = 0; i < count; i++)
        printf("  %s%s at %s:%u\n", named[i]->function,
               named[i]->kind == SIGWALK_FRAME_INLINED ? " (inlined)" : "", named[i]->file,
               named[i]->line);
}

/* Runs on the writer thread, which is the only one to use the symboliser. */
static void on_sample(const struct sigwalk_sample *sample, void *symbolizer)
{
    printf("%s:\n", sample->thread_name);
    for (size_t i = 0; i < sample->frame_count; i++)
        print_frame(symbolizer,
                    (const void *)((const char *)sample->frames + i * sample->frame_size));
}

__attribute__((always_inline)) static inline void count_up(void)
{
    for (volatile int i = 0; i < 1000000; i++)
        continue;
}

int main(int argc, char **argv)
{
    struct sigwalk_symbolizer *symbolizer = sigwalk_symbolizer_open();
    struct sigwalk_config config = {.size = sizeof config,
                                    .callback = on_sample,
                                    .data = symbolizer,
                                    .options = argc > 1 ? argv[1] : NULL};
    if (sigwalk_start(&config) != 0) {
        fprintf(stderr, "cannot start: %s\n", sigwalk_last_error());
        return 1;
    }
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        count_up();
    sigwalk_stop();
    sigwalk_symbolizer_close(symbolizer);
    return 0;
}
